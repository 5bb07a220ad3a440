"""What Claude takes and refuses, in whichever protocol it is served."""
