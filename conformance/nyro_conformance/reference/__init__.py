"""The reference gateway: the codecs of `nyro_ir` behind HTTP. A model name chooses the upstream protocol."""
