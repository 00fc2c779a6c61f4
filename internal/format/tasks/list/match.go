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

// isEnoughAlone reports whether the titles are those of one task, whatever their ids are.
func (o overlap) isEnoughAlone() bool {
	keepsAllWords := o.common == o.old && o.common >= 5 // and has gained remarks around them
	return o.likeness() >= 0.7 || keepsAllWords
}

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

// pairByID pairs tasks that have one id, unless the id is now used for other work.
func (m *matcher) pairByID() {
	byID := index[string]{}
	for _, t := range m.new {
		if t.ID != "" {
			byID.add(t.FullID(), t)
		}
	}
	m.pairEach(func(old *Task) *Task {
		candidates := m.firstFree(byID[old.FullID()])
		for _, t := range candidates {
			hasSameCriteria := len(old.Criteria) > 0 && slices.Equal(old.Criteria, t.Criteria)
			if hasSameCriteria || extends(t.titleKey, old.titleKey) || extends(old.titleKey, t.titleKey) && t.titleKey != "" {
				return t
			}
		}
		return m.mostAlike(old, candidates, overlap.isEnoughWithID)
	})
}

// pairExtended pairs a task with one whose title has only gained words at its end.
func (m *matcher) pairExtended() {
	sorted := slices.SortedStableFunc(slices.Values(m.new), func(a, b *Task) int { return strings.Compare(a.titleKey, b.titleKey) })
	queues := index[string]{}
	m.pairEach(func(old *Task) *Task {
		if queues[old.titleKey] == nil {
			first := sort.Search(len(sorted), func(i int) bool { return sorted[i].titleKey >= old.titleKey+" " })
			queues[old.titleKey] = &queue{sorted[first:]}
		}
		if free := m.firstFree(queues[old.titleKey]); len(free) > 0 && extends(free[0].titleKey, old.titleKey) {
			return free[0]
		}
		return nil
	})
}

// pairAlike pairs tasks whose titles share most words. It looks only at those that share one of the rarest.
func (m *matcher) pairAlike() {
	if len(m.old) == 0 {
		return
	}
	byWord := index[string]{}
	for _, t := range m.new {
		for _, word := range m.wordsOf(t) {
			byWord.add(word, t)
		}
	}
	m.pairEach(func(old *Task) *Task {
		shared := slices.DeleteFunc(slices.Clone(m.wordsOf(old)), func(word string) bool { return byWord[word] == nil })
		slices.SortStableFunc(shared, func(a, b string) int { return cmp.Compare(len(byWord[a].tasks), len(byWord[b].tasks)) })
		var candidates []*Task
		for _, word := range shared[:min(len(shared), wordsTried)] {
			candidates = append(candidates, m.firstFree(byWord[word])...)
		}
		return m.mostAlike(old, candidates, overlap.isEnoughAlone)
	})
}

// mostAlike returns the candidate whose title is most like a task's, or nil if none is alike enough.
func (m *matcher) mostAlike(old *Task, candidates []*Task, isEnough func(overlap) bool) *Task {
	var best *Task
	highest := 0.0
	for _, t := range candidates {
		m.comparisons++
		if o := overlapOf(m.wordsOf(old), m.wordsOf(t)); isEnough(o) && o.likeness() > highest {
			best, highest = t, o.likeness()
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
