"""The checks that use no codec, so that a decoder's tolerance cannot hide a fault. `defects` is the way in.

What they check is in the part `validity` of each protocol's spec.
"""
