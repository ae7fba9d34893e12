"""Intel's forward error correction accelerators: policies in, each node's virtual functions (VFs) out."""
