"""The model directory format: a JSON manifest, JSON data and safetensors, with no pickles."""
