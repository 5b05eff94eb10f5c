"""Transfer: exporting a space, restoring an export, and importing what another program wrote."""
