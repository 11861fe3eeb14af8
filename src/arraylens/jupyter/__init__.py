"""The panel's session, its protocol and transports, and the magic's dispatcher."""
