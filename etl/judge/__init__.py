"""Whether a capture is sound, where only other captures can tell: its URL's earlier ones, and its host's."""
