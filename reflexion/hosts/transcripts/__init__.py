"""What the readers of the hosts' transcripts share. `reading` goes through them all."""
