"""The tapes that replay the captures, and the account of how well they do."""
