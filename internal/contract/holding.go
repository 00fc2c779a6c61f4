package contract

// A Subject is what a decision is about, such as one finding or one goal.
//
// All the decisions about one subject form a series, in which the owner's
// latest word wins: a skip and the unskip that undoes it have the same subject.
type Subject struct {
	Document string // stays the same for as long as it is the same document
	Name     string // empty for the document as a whole
}

// Overlaps reports whether two subjects are the same, or one is the whole document of the other.
func (s Subject) Overlaps(other Subject) bool {
	return s.Document == other.Document && (s.Name == other.Name || s.Name == "" || other.Name == "")
}

// A Holding is one thing in a snapshot that is the owner's, with what it means there.
//
// The check compares the holdings of the base with those of the head. Every
// difference is a decision, whatever a log says of it. So a holding must be
// read as the format's own tool, or a person, would read the file.
type Holding struct {
	Subject Subject
	Aspect  string // tells apart several holdings of one subject; it may be empty

	// Value is all that the holding means, and is never empty. It must change
	// whenever the meaning does. It must not change when a file is only
	// formatted in another way, or when an agent makes a move that is its own.
	Value string

	// Name and Text show the holding to the owner, in plain text. Name is a phrase
	// such as `the skip of F-004`. Text spells out everything that is in Value.
	Name, Text string

	File string
	Line int

	// AgentMayAdd and AgentMayRemove are true if it is no decision for the holding
	// to appear, or to vanish. Any change of its value is a decision all the same.
	AgentMayAdd, AgentMayRemove bool

	// IsNote is true if the holding is only a remark. See [Decision.IsNote].
	IsNote bool
}

// Holdings is what the owner holds in one snapshot.
type Holdings struct {
	List []Holding

	// Unreadable are the values of [Subject.Document] whose holdings are not known.
	// The format's check must report each with an error that no setting softens.
	Unreadable []string
}

// A Coverage is the value that a decision gives to a holding.
type Coverage struct {
	Subject Subject
	Aspect  string
	Value   string // empty if the decision removes the holding
}
