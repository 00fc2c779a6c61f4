package contract

// A WatchReport is what a format has to tell the scheduled check, beyond its problems.
type WatchReport struct {
	News  []News
	Views []View
	Work  []OpenWork

	// Unreadable are the documents whose news cannot be known just now.
	// What was told of them before is neither told again nor forgotten.
	Unreadable []string
}

// News is something that someone should hear of once.
type News struct {
	Document string

	// Facts identify the news. It is told if one of them has not been told
	// before, so they must stay the same for as long as it is the same news.
	Facts []string

	Text     string   // plain text
	Details  []string // plain text
	Since    string   // the commit to compare the branch with, if any
	Commands []string // that an owner might answer with
}

// OpenWork is what remains to be done in one document, for an owner to triage.
type OpenWork struct {
	Document string      // the path of its [Document]
	Noun     string      // what the items are called, in the plural
	Groups   []WorkGroup // the most urgent first; none is empty
	Examples []string    // commands that show how to triage; placeholders are in capitals
}

// A WorkGroup is the open items that are equally urgent.
type WorkGroup struct {
	Name  string
	Items []WorkItem
}

// A WorkItem is one piece of open work. Its fields are plain text.
type WorkItem struct {
	ID        string // as a command names it
	Status    string // empty if the item only waits its turn
	Statement string
	Remedy    string // empty if none is known
}
