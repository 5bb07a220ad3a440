"""The judge on trial, against faulty and benign variants of the reference gateway."""
