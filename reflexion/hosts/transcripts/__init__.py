"""What the readers of the hosts' transcripts share."""
