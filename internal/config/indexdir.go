package config

// IndexDir is the name of the folder of memory indexes in the state folder.
const IndexDir = "index"
