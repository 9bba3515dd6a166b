"""One module for each format of source. `registry.READERS` lists their readers in the order in which they are tried."""
