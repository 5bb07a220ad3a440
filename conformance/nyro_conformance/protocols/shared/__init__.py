"""What several protocols' folders are built from. Nothing here asks which protocol it serves."""
