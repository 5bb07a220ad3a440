"""What `fuzz`, the protocols' samples and `nyro_generators` make random messages with. It needs no Hypothesis."""
