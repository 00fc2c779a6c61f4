package readiness

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// An order is a call of a command, narrowed to one target in one document.
type order struct {
	contract.Call
	command *command
	doc     *Document
	target  state.Subject // zero if the call names none
}

// resolve finds the document and subject of each target that calls name.
// Its error is a [*contract.Refusal].
func resolve(docs []*Document, calls []contract.Call) ([]order, error) {
	var orders []order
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
				orders = append(orders, order{Call: call, command: c, doc: d})
			}
		}
		label, first := "", len(orders)
		for _, word := range typed {
			own, target := readTarget(param, word)
			label = cmp.Or(own, label) // a label holds for the rest of its list
			d, err := choose(docs, label, order{Call: call, command: c, target: target})
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(orders[first:], func(o order) bool { return o.doc == d && o.target == target }) {
				orders = append(orders, order{Call: call, command: c, doc: d, target: target})
			}
		}
	}
	return orders, nil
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

func readTarget(param, typed string) (label string, target state.Subject) {
	if param == "key" {
		m := keyPattern.FindStringSubmatch(strings.ToLower(typed))
		return m[1], state.Subject{Kind: state.AboutPreference, ID: m[2]}
	}
	label, id := splitTarget(typed)
	if strings.HasPrefix(id, "T") {
		return label, state.Subject{Kind: state.AboutTheme, ID: id}
	}
	return label, state.Subject{Kind: state.AboutFinding, ID: id}
}

// choose returns the document with a label or, failing a label, the only one
// that can be meant. A state that cannot be read can always be meant.
func choose(docs []*Document, label string, o order) (*Document, error) {
	target := o.target
	if label != "" {
		if d := withLabel(docs, label); d != nil {
			return d, nil
		}
		return nil, refuseLabel(docs, label)
	}
	candidates := statesThatCouldHave(docs, target)
	switch len(candidates) {
	case 0:
		return nil, contract.Refuse("none of the states (%s) has an item %s", contract.Enumerate(labels(docs)), target.ID)
	case 1:
		return candidates[0], nil
	}
	refusal := contract.Refuse("%s could be in any of the states %s; say which one you mean", target, contract.Enumerate(labels(candidates)))
	for _, d := range candidates {
		refusal.Try = append(refusal.Try, o.respell(d.Label))
	}
	return nil, refusal
}

// statesThatCouldHave returns the documents that a target without a label could be in.
func statesThatCouldHave(docs []*Document, target state.Subject) []*Document {
	return slices.DeleteFunc(slices.Clone(docs), func(d *Document) bool {
		return len(docs) > 1 && d.State != nil && target.Kind == state.AboutFinding && d.State.Item(target.ID) == nil
	})
}

// respell writes the order's call as a command, with a label before its first target.
func (o order) respell(label string) string {
	invocation := o.command.Invocation() + " "
	return invocation + label + ":" + strings.TrimPrefix(o.command.Spell(o.Call), invocation)
}

// asks reports whether the order changes nothing.
func (o order) asks() bool { return o.command.move == nil }

// subjects returns what the order applies to in a state as it now is.
func (o order) subjects(s *state.State) []state.Subject {
	if o.target.Kind != state.AboutTheme || o.command.movesTheme {
		return []state.Subject{o.target}
	}
	var subjects []state.Subject
	for _, it := range s.ItemsOf(o.target.ID) {
		if o.command.inTheme(it.Status) {
			subjects = append(subjects, state.Subject{Kind: state.AboutFinding, ID: it.Finding})
		}
	}
	return subjects
}

// run makes the order's moves on one of its subjects.
func (o order) run(s *state.State, stamp state.Stamp, id string) error {
	return o.command.move(o, s, stamp, id)
}

// walkTo returns the handler of a command that takes an item to a status, by whatever legal route leads there.
func walkTo(to state.Status) func(order, *state.State, state.Stamp, string) error {
	return func(o order, s *state.State, stamp state.Stamp, id string) error {
		return walk(s, stamp, id, to, o.Arg("reason"))
	}
}

func (o order) unskip(s *state.State, stamp state.Stamp, id string) error {
	return s.Unskip(stamp, id, o.Arg("reason"))
}

func (o order) undefer(s *state.State, stamp state.Stamp, id string) error {
	return s.Undefer(stamp, id, o.Arg("reason"))
}

func (o order) unblock(s *state.State, stamp state.Stamp, id string) error {
	if it := s.Item(id); it != nil && it.Status != state.Blocked {
		return contract.Refuse("%s is %s, not blocked, so there is nothing to unblock", id, it.Status)
	}
	return s.SetStatus(stamp, id, state.Queued, state.Update{Reason: o.Arg("reason")})
}

func (o order) note(s *state.State, stamp state.Stamp, id string) error {
	status := state.Queued // any status gets the refusal for an unknown finding
	if it := s.Item(id); it != nil {
		status = it.Status
	}
	return s.SetStatus(stamp, id, status, state.Update{Note: o.Arg("text")})
}

func (o order) setPreference(s *state.State, stamp state.Stamp, key string) error {
	return s.SetPreference(stamp, key, o.Arg("value"), o.Arg("reason"))
}

func (o order) unsetPreference(s *state.State, stamp state.Stamp, key string) error {
	return s.UnsetPreference(stamp, key, o.Arg("reason"))
}

func (o order) moveTheme(s *state.State, stamp state.Stamp, id string) error {
	pr, _ := strconv.Atoi(strings.TrimPrefix(o.Arg("pr"), "#")) // 0 if not given
	update := state.ThemeUpdate{Branch: o.Arg("branch"), PR: pr, MergedSHA: o.Arg("merged-sha")}
	return s.MoveTheme(stamp, id, state.ThemeStatus(o.status()), update)
}

func (o order) status() string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(o.Arg("status")))
}

func (o order) setStatus(s *state.State, stamp state.Stamp, id string) (err error) {
	u := state.Update{Reason: o.Arg("reason"), Note: o.Arg("note"), Commits: o.Args["commit"], ClearDebt: len(o.Args["clear-debt"]) > 0}
	if u.Verification, err = ParseVerification(o.Arg("verification-command"), o.Arg("verification-result")); err != nil {
		return err
	}
	if u.Debt, err = ParseDebt(o.Args["debt"]); err != nil {
		return err
	}
	return s.SetStatus(stamp, id, state.Status(o.status()), u)
}

// walk takes an item along the legal route to a status, logging each step.
// It releases a skipped or deferred item only on the way to the other of the two.
func walk(s *state.State, stamp state.Stamp, id string, to state.Status, reason string) error {
	route := []state.Status{to} // where there is no route, this step's refusal says why
	if it := s.Item(id); it != nil && it.Status.Route(to) != nil && (to.Held() || !it.Status.Held()) {
		route = it.Status.Route(to)
	}
	for _, next := range route {
		if err := stride(s, stamp, id, next, reason); err != nil {
			return err
		}
	}
	return nil
}

func stride(s *state.State, stamp state.Stamp, id string, to state.Status, reason string) error {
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
