package contract

// A SettingsChange is an edit of the configuration, as one format sees it.
type SettingsChange struct {
	Before, After Settings

	// Base and Head are the snapshots before and after the edit.
	Base, Head Snapshot

	// First is true if the repository had no configuration. Saying where a
	// format's files are then loosens nothing, unless Base has files that would lose their guard.
	First bool
}

// A Loosening is one change of a setting that trusts more people or guards less. Each is a decision.
type Loosening struct {
	Setting string // such as "andon.ledger"
	Item    string // the entry that changes, if the setting is a list

	// Old and New are the values that apply before and after, with the defaults filled in.
	Old, New string

	// Summary names the setting and the values, and says what follows from the change.
	Summary string
}
