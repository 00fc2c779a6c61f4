package readiness

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// An action is a call of a command, narrowed to one target in one document.
type action struct {
	contract.Call
	command *command
	doc     *Document
	target  state.Subject // zero if the call names none, or a group
	group   group
}

// resolve finds the document and subject of each target that calls name.
// Its error is a [*contract.Refusal].
func resolve(docs []*Document, calls []contract.Call) ([]action, error) {
	var actions []action
	declared := commands()
	for _, call := range calls {
		i := slices.IndexFunc(declared, func(c command) bool { return c.Name == call.Name })
		if i < 0 {
			return nil, contract.Refuse("a readiness state takes no command %s", call.Name)
		}
		c := &declared[i]
		param, typed := targetsOf(call)
		if len(typed) == 0 {
			for _, d := range docs {
				actions = append(actions, action{Call: call, command: c, doc: d})
			}
		}
		label, first := "", len(actions)
		for _, word := range typed {
			a := action{Call: call, command: c}
			var own string
			own, a.target, a.group = readTarget(param, word)
			label = cmp.Or(own, label) // a label holds for the rest of its list
			var err error
			if a.doc, err = choose(docs, label, a); err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(actions[first:], a.namesSame) {
				actions = append(actions, a)
			}
		}
	}
	return actions, nil
}

func (a action) namesSame(other action) bool {
	return a.doc == other.doc && a.target == other.target && a.group == other.group
}

// named returns what the action names, for use in a sentence.
func (a action) named() string {
	if a.group.isZero() {
		return a.target.String()
	}
	return a.group.String()
}

// targetsOf returns the parameter that names a call's targets, and its values.
func targetsOf(call contract.Call) (param string, typed []string) {
	for _, param := range []string{"findings", "theme", "key"} {
		if typed := call.Args[param]; len(typed) > 0 {
			return param, typed
		}
	}
	return "", nil
}

// readTarget reads a word that names either a subject or a group.
func readTarget(param, typed string) (label string, target state.Subject, g group) {
	if param == "key" {
		m := keyPattern.FindStringSubmatch(strings.ToLower(typed))
		return m[1], state.Subject{Kind: state.AboutPreference, ID: m[2]}, group{}
	}
	if label, g, ok := readGroup(typed); ok {
		return label, state.Subject{}, g
	}
	label, id := splitTarget(withFindingMark(typed))
	if strings.HasPrefix(id, "T") {
		return label, state.Subject{Kind: state.AboutTheme, ID: id}, group{}
	}
	return label, state.Subject{Kind: state.AboutFinding, ID: id}, group{}
}

// choose returns the document with a label or, failing a label, the only one
// that can be meant. A state that cannot be read can always be meant.
func choose(docs []*Document, label string, a action) (*Document, error) {
	if label != "" {
		if d := withLabel(docs, label); d != nil {
			return d, nil
		}
		return nil, refuseLabel(docs, label)
	}
	candidates := statesThatCouldHave(docs, a.target)
	if !a.group.isZero() && len(docs) > 1 {
		candidates = slices.DeleteFunc(candidates, func(d *Document) bool { return d.State != nil && !a.group.isIn(d.State) })
	}
	switch len(candidates) {
	case 0:
		if !a.group.isZero() {
			return nil, contract.Refuse("none of the states (%s) has an item in %s", contract.Enumerate(labels(docs)), a.group)
		}
		return nil, contract.Refuse("none of the states (%s) has an item %s", contract.Enumerate(labels(docs)), a.target.ID)
	case 1:
		return candidates[0], nil
	}
	refusal := contract.Refuse(
		"%s could be in any of the states %s; say which one you mean", a.named(), contract.Enumerate(labels(candidates)))
	for _, d := range candidates {
		refusal.Try = append(refusal.Try, a.withLabel(d.Label))
	}
	return nil, refusal
}

// statesThatCouldHave returns the documents that a target without a label could be in.
func statesThatCouldHave(docs []*Document, target state.Subject) []*Document {
	return slices.DeleteFunc(slices.Clone(docs), func(d *Document) bool {
		return len(docs) > 1 && d.State != nil && target.Kind == state.AboutFinding && d.State.Item(target.ID) == nil
	})
}

// withLabel writes the action's call as a command, with a label before its first target.
func (a action) withLabel(label string) string {
	invocation := a.command.Invocation() + " "
	return invocation + label + ":" + strings.TrimPrefix(a.command.Spell(a.Call), invocation)
}

// isQuery reports whether the action changes nothing.
func (a action) isQuery() bool { return a.command.move == nil }

// namesSeveral reports whether the action is about the items of a theme or a group.
func (a action) namesSeveral() bool {
	return !a.group.isZero() || a.target.Kind == state.AboutTheme && !a.command.movesTheme
}

// includes reports whether an item is in the theme or the group that the action names.
func (a action) includes(it state.Item) bool {
	return a.group.has(it) || a.target.Kind == state.AboutTheme && it.Theme == a.target.ID
}

// subjects returns what the action applies to in a state as it now is.
func (a action) subjects(s *state.State) []state.Subject {
	if !a.namesSeveral() {
		return []state.Subject{a.target}
	}
	var subjects []state.Subject
	for _, it := range s.Items {
		if a.includes(it) && a.command.inTheme(it.Status) {
			subjects = append(subjects, state.Subject{Kind: state.AboutFinding, ID: it.Finding})
		}
	}
	slices.SortStableFunc(subjects, func(x, y state.Subject) int { return state.CompareFindings(x.ID, y.ID) })
	return subjects
}

// run makes the action's moves on one of its subjects.
func (a action) run(s *state.State, stamp state.Stamp, id string) error {
	return a.command.move(a, s, stamp, id)
}

// walkTo returns the handler of a command that takes an item to a status, by whatever legal route leads there.
func walkTo(to state.Status) func(action, *state.State, state.Stamp, string) error {
	return func(a action, s *state.State, stamp state.Stamp, id string) error {
		return walk(s, stamp, id, to, a.Arg("reason"))
	}
}

func (a action) unskip(s *state.State, stamp state.Stamp, id string) error {
	return s.Unskip(stamp, id, a.Arg("reason"))
}

func (a action) undefer(s *state.State, stamp state.Stamp, id string) error {
	return s.Undefer(stamp, id, a.Arg("reason"))
}

func (a action) unblock(s *state.State, stamp state.Stamp, id string) error {
	if it := s.Item(id); it != nil && it.Status != state.Blocked {
		return contract.Refuse("%s is %s, not blocked, so there is nothing to unblock", id, it.Status)
	}
	return s.SetStatus(stamp, id, state.Queued, state.Update{Reason: a.Arg("reason")})
}

func (a action) note(s *state.State, stamp state.Stamp, id string) error {
	status := state.Queued // any status gets the refusal for an unknown finding
	if it := s.Item(id); it != nil {
		status = it.Status
	}
	return s.SetStatus(stamp, id, status, state.Update{Note: a.Arg("text")})
}

func (a action) setPreference(s *state.State, stamp state.Stamp, key string) error {
	return s.SetPreference(stamp, key, a.Arg("value"), a.Arg("reason"))
}

func (a action) unsetPreference(s *state.State, stamp state.Stamp, key string) error {
	return s.UnsetPreference(stamp, key, a.Arg("reason"))
}

func (a action) moveTheme(s *state.State, stamp state.Stamp, id string) error {
	pr, _ := strconv.Atoi(strings.TrimPrefix(a.Arg("pr"), "#")) // 0 if not given
	update := state.ThemeUpdate{Branch: a.Arg("branch"), PR: pr, MergedSHA: a.Arg("merged-sha")}
	return s.MoveTheme(stamp, id, state.ThemeStatus(a.status()), update)
}

func (a action) status() string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(a.Arg("status")))
}

func (a action) setStatus(s *state.State, stamp state.Stamp, id string) (err error) {
	u := state.Update{Reason: a.Arg("reason"), Note: a.Arg("note"), Commits: a.Args["commit"], ClearDebt: len(a.Args["clear-debt"]) > 0}
	if u.Verification, err = ParseVerification(a.Arg("verification-command"), a.Arg("verification-result")); err != nil {
		return err
	}
	if u.Debt, err = ParseDebt(a.Args["debt"]); err != nil {
		return err
	}
	return s.SetStatus(stamp, id, state.Status(a.status()), u)
}

// walk takes an item along the legal route to a status, logging each step.
// It releases a skipped or deferred item only on the way to the other of the two.
func walk(s *state.State, stamp state.Stamp, id string, to state.Status, reason string) error {
	route := []state.Status{to} // where there is no route, this step's refusal says why
	if it := s.Item(id); it != nil && it.Status.Route(to) != nil && (to.Held() || !it.Status.Held()) {
		route = it.Status.Route(to)
	}
	for _, next := range route {
		if err := moveOneStep(s, stamp, id, next, reason); err != nil {
			return err
		}
	}
	return nil
}

func moveOneStep(s *state.State, stamp state.Stamp, id string, to state.Status, reason string) error {
	switch {
	case to == state.Skipped:
		return s.Skip(stamp, id, reason)
	case to == state.Deferred:
		return s.Defer(stamp, id, reason)
	case to == state.Blocked:
		return s.SetStatus(stamp, id, to, state.Update{Reason: reason})
	case s.Item(id).Status == state.Skipped:
		return s.Unskip(stamp, id, "")
	case s.Item(id).Status == state.Deferred:
		return s.Undefer(stamp, id, "")
	}
	return s.SetStatus(stamp, id, to, state.Update{})
}
