"""What every other folder builds on: errors, time, settings, operations and the stored records."""
