package list

// HowToSkip returns the method by which a skip is written in the list, and the key under which [ByMove] and [BySection] write it.
func (l *List) HowToSkip() (method Method, key string) { return l.method(), l.skipKey() }
