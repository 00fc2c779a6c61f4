package list

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// An overlap says how many words two titles have, and how many of them they share.
type overlap struct{ old, new, common int }

// likeness is from 0 to 1.
func (o overlap) likeness() float64 { return float64(2*o.common) / float64(max(1, o.old+o.new)) }

// isEnoughAlone reports whether the titles are those of one task, given that one of them has no id.
func (o overlap) isEnoughAlone() bool { return o.likeness() >= 0.7 || o.keepsAllWords() }

// isEnoughAgainstID reports whether the titles are those of one task, though the ids differ.
// That takes more, since the tasks of one list are often written to one pattern.
func (o overlap) isEnoughAgainstID() bool { return o.likeness() > 0.8 || o.keepsAllWords() }

// keepsAllWords reports whether a title has only gained remarks around its words.
func (o overlap) keepsAllWords() bool { return o.common == o.old && o.common >= 5 }

// isEnoughWithID reports whether the titles are those of one task, given that the id is the same.
func (o overlap) isEnoughWithID() bool {
	keepsMostWords := 5*o.common >= 3*o.old
	return o.likeness() > 0.5 || o.common >= 3 && (o.likeness() >= 0.4 || keepsMostWords)
}

// A reworded task is compared with at most so many others, which keeps matching linear.
const (
	wordsTried        = 6
	candidatesPerWord = 8
)

// A matcher pairs old tasks with new ones. Each pass takes the tasks that the stricter ones before it have left.
type matcher struct {
	old, new []*Task // not paired yet
	newOf    map[*Task]*Task
	taken    map[*Task]bool
	words    map[*Task][]string

	comparisons int // of one title with another
}

func newMatcher(before, after []*Task) *matcher {
	return &matcher{
		old: slices.Clone(before), new: slices.Clone(after),
		newOf: map[*Task]*Task{}, taken: map[*Task]bool{}, words: map[*Task][]string{},
	}
}

// Match returns, for each task of one version of a list, the same task in another. Those that it lacks are left out.
func Match(before, after []*Task) map[*Task]*Task {
	m := newMatcher(before, after)
	m.run()
	return m.newOf
}

// A matchKey holds the parts of a task that one pass wants to be equal.
type matchKey struct {
	group, id, title, section, criteria string
	state                               State
}

func (m *matcher) run() {
	// Among tasks with one title, those whose state is the same go first.
	// Otherwise removing an open one could pass for ticking it and clearing its finished twin.
	m.pairEqual(func(t *Task) matchKey {
		return matchKey{t.Group, t.ID, t.titleKey, t.Section, strings.Join(t.Criteria, "\n"), t.State}
	})
	m.pairEqual(func(t *Task) matchKey {
		return matchKey{group: t.Group, id: t.ID, title: t.titleKey, section: t.Section, criteria: strings.Join(t.Criteria, "\n")}
	})
	m.pairEqual(func(t *Task) matchKey { return matchKey{group: t.Group, id: t.ID, title: t.titleKey, state: t.State} })
	m.pairEqual(func(t *Task) matchKey { return matchKey{group: t.Group, id: t.ID, title: t.titleKey} })
	m.pairByTitle()
	m.pairByID()
	m.pairExtended()
	m.pairEqual(func(t *Task) matchKey { return matchKey{title: Key(firstSentence(t.Title))} }) // the rest is often a running commentary
	m.pairAlike()
}

func (m *matcher) pairByTitle() {
	m.pairEqual(func(t *Task) matchKey {
		return matchKey{title: t.titleKey, section: letters(t.Section), state: t.State}
	})
	m.pairEqual(func(t *Task) matchKey { return matchKey{title: t.titleKey, state: t.State} })
	m.pairEqual(func(t *Task) matchKey { return matchKey{title: t.titleKey} })
}

// pairEach pairs each old task with the new one that a function finds for it, if it finds one.
func (m *matcher) pairEach(find func(old *Task) *Task) {
	for _, old := range m.old {
		if found := find(old); found != nil {
			m.newOf[old], m.taken[found] = found, true
		}
	}
	m.old = slices.DeleteFunc(m.old, func(t *Task) bool { return m.newOf[t] != nil })
	m.new = slices.DeleteFunc(m.new, func(t *Task) bool { return m.taken[t] })
}

// A queue is the new tasks that have something in common, in the order of the file.
type queue struct{ tasks []*Task }

// An index finds new tasks by something that they have.
type index[K comparable] map[K]*queue

func (x index[K]) add(key K, t *Task) {
	if x[key] == nil {
		x[key] = &queue{}
	}
	x[key].tasks = append(x[key].tasks, t)
}

// firstFree returns those among the first few tasks of a queue that are not paired. The queue may be nil.
func (m *matcher) firstFree(q *queue) []*Task {
	if q == nil {
		return nil
	}
	for len(q.tasks) > 0 && m.taken[q.tasks[0]] {
		q.tasks = q.tasks[1:]
	}
	first := slices.Clone(q.tasks[:min(len(q.tasks), candidatesPerWord)])
	return slices.DeleteFunc(first, func(t *Task) bool { return m.taken[t] })
}

func (m *matcher) pairEqual(keyOf func(*Task) matchKey) {
	byKey := index[matchKey]{}
	for _, t := range m.new {
		byKey.add(keyOf(t), t)
	}
	m.pairEach(func(old *Task) *Task {
		if free := m.firstFree(byKey[keyOf(old)]); len(free) > 0 {
			return free[0]
		}
		return nil
	})
}

func (m *matcher) newByID() index[string] {
	byID := index[string]{}
	for _, t := range m.new {
		if t.ID != "" {
			byID.add(t.FullID(), t)
		}
	}
	return byID
}

// pairByID pairs tasks that have one id, and either the same criteria or a title that has only grown or shrunk at its end.
func (m *matcher) pairByID() {
	byID := m.newByID()
	m.pairEach(func(old *Task) *Task {
		for _, t := range m.firstFree(byID[old.FullID()]) {
			hasSameCriteria := len(old.Criteria) > 0 && slices.Equal(old.Criteria, t.Criteria)
			if hasSameCriteria || extends(t.titleKey, old.titleKey) || extends(old.titleKey, t.titleKey) && t.titleKey != "" {
				return t
			}
		}
		return nil
	})
}

// pairExtended pairs a task with one whose title has only gained words at its end, or decoration.
// The longest titles go first, so that "Add login" does not take the place of "Add login tests".
func (m *matcher) pairExtended() {
	for _, keyOf := range []func(*Task) string{func(t *Task) string { return t.titleKey }, plainKey} {
		if len(m.old) == 0 || len(m.new) == 0 {
			return
		}
		keys := map[*Task]string{}
		for _, t := range slices.Concat(m.old, m.new) {
			keys[t] = keyOf(t)
		}
		sorted := slices.SortedStableFunc(slices.Values(m.new), func(a, b *Task) int { return strings.Compare(keys[a], keys[b]) })
		slices.SortStableFunc(m.old, func(a, b *Task) int { return len(keys[b]) - len(keys[a]) })
		queues := index[string]{}
		m.pairEach(func(old *Task) *Task {
			key := keys[old]
			if queues[key] == nil {
				queues[key] = &queue{sorted[sort.Search(len(sorted), func(i int) bool { return keys[sorted[i]] >= key }):]}
			}
			if free := m.firstFree(queues[key]); len(free) > 0 && key != "" && extends(keys[free[0]], key) {
				return free[0]
			}
			return nil
		})
		slices.SortStableFunc(m.old, func(a, b *Task) int { return a.Line - b.Line })
	}
}

// An offer is the new task that is most like an old one.
type offer struct {
	new   *Task
	score float64
}

// pairAlike pairs tasks whose titles share most words, or fewer if their id is the same.
// The most alike go first. Otherwise a dropped task could take the place of a similar one that was only reworded.
func (m *matcher) pairAlike() {
	if len(m.old) == 0 {
		return
	}
	byID, byWord := m.newByID(), index[string]{}
	for _, t := range m.new {
		for _, word := range m.wordsOf(t) {
			byWord.add(word, t)
		}
	}
	offerFor := func(old *Task) offer {
		candidates := m.firstFree(byID[old.FullID()])
		shared := slices.DeleteFunc(slices.Clone(m.wordsOf(old)), func(word string) bool { return byWord[word] == nil })
		slices.SortStableFunc(shared, func(a, b string) int { return cmp.Compare(len(byWord[a].tasks), len(byWord[b].tasks)) })
		for _, word := range shared[:min(len(shared), wordsTried)] { // the rarest
			candidates = append(candidates, m.firstFree(byWord[word])...)
		}
		return m.mostAlike(old, candidates)
	}
	offers := map[*Task]offer{}
	for _, old := range m.old {
		offers[old] = offerFor(old)
	}
	slices.SortStableFunc(m.old, func(a, b *Task) int { return cmp.Compare(offers[b].score, offers[a].score) })
	m.pairEach(func(old *Task) *Task {
		if found := offers[old].new; found != nil && !m.taken[found] {
			return found
		}
		return nil
	})
	m.pairEach(func(old *Task) *Task { return offerFor(old).new })
	slices.SortStableFunc(m.old, func(a, b *Task) int { return a.Line - b.Line })
}

// mostAlike returns the candidate whose title is most like a task's. It has none if none is alike enough.
func (m *matcher) mostAlike(old *Task, candidates []*Task) offer {
	const sameID, sameState = 0.1, 0.01 // what they add to the likeness
	var best offer
	for _, t := range candidates {
		m.comparisons++
		o := overlapOf(m.wordsOf(old), m.wordsOf(t))
		score, isEnough := o.likeness(), o.isEnoughAlone()
		if t.ID != "" && t.FullID() == old.FullID() {
			score, isEnough = score+sameID, o.isEnoughWithID()
		} else if t.ID != "" && old.ID != "" && old.State != Done { // no work is lost with a finished one
			isEnough = o.isEnoughAgainstID()
		}
		// A task often grows into a report as it is ticked. Pairing those hides nothing, since any task may be ticked.
		isEnough = isEnough || t.State == Done && old.State == Open && t.ID == old.ID && o.common == o.old && o.common >= 3
		if t.State == old.State {
			score += sameState
		}
		if isEnough && score > best.score {
			best = offer{t, score}
		}
	}
	return best
}

func (m *matcher) wordsOf(t *Task) []string {
	if m.words[t] == nil {
		m.words[t] = wordsOf(t.titleKey)
	}
	return m.words[t]
}

// overlapOf compares two sorted sets of words.
func overlapOf(before, after []string) overlap {
	o := overlap{old: len(before), new: len(after)}
	for _, word := range before {
		if _, found := slices.BinarySearch(after, word); found {
			o.common++
		}
	}
	return o
}
