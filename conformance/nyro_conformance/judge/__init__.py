"""The judge: a pure function from a check and its recorded exchange to findings. See `verdict.judge`."""
