package contract

// A WatchReport is what a format has to tell the scheduled check, beyond its problems.
type WatchReport struct {
	News  []News
	Views []View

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
