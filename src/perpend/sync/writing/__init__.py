"""Makes the bytes of a new output from a plan, and keeps what people have put into the old one."""
