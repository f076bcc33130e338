"""Write data that is given in memory to files, so that a file's rules read it."""
