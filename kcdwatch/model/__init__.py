"""Neural modules: the text encoder, the sentiment cue and the KCD network."""
