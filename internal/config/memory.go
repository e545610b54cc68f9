package config

// Memory holds an agent's settings for memory search. With a fault in Search alone, it still searches by keywords.
type Memory struct {
	// Switch is on unless set.
	Switch Part[Switch]       `key:"memorySearch memory.search"`
	Search Part[MemorySearch] `key:"memorySearch memory.search"`
}

// MemorySearch says how notes are searched and embedded. What is unset is zero.
type MemorySearch struct {
	MaxResults int      `key:"query.maxResults"`
	MinScore   float64  `key:"query.minScore"`
	Provider   string   `key:"provider"`
	Model      string   `key:"model"`
	Remote     Provider `key:"remote"`
}
