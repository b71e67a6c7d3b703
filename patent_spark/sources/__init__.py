"""One file for each publisher's layout. A file's `SOURCES` are found without registration."""
