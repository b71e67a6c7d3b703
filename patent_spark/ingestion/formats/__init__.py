"""From bytes to blocks of rows: one file a format, whatever the source."""
