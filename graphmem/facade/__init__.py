"""The public methods, a file a capability. They only check arguments and delegate."""
