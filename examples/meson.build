# Each folder or file here is one example.
