package graphql

import (
	"strconv"
	"strings"
)

// maxPageSize is the most nodes that GitHub gives from one connection.
const maxPageSize = 100

const cursorPrefix = "cursor:"

// Page holds the arguments by which a client chooses a part of a connection.
type Page struct {
	First, Last   *int
	After, Before *string
}

// A Connection serves one page of a list.
type Connection[T any] struct {
	TotalCount int
	PageInfo   PageInfo

	nodes   []T
	bounded bool // whether first or last was given
}

// PageInfo says where a page lies in its list.
type PageInfo struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       *string
}

// Nodes returns the page's items. Unlike the count, they need first or last.
func (c *Connection[T]) Nodes() ([]T, *Error) {
	if !c.bounded {
		return nil, Errorf("MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` or `last` value to paginate the connection.")
	}
	return c.nodes, nil
}

// Paginate cuts a page out of items, and makes a node of each item on it.
func Paginate[Item, Node any](page Page, items []Item, node func(Item) Node) (*Connection[Node], *Error) {
	start, end, err := page.bounds(len(items))
	if err != nil {
		return nil, err
	}
	c := &Connection[Node]{
		TotalCount: len(items),
		PageInfo:   PageInfo{HasPreviousPage: start > 0, HasNextPage: end < len(items)},
		bounded:    page.First != nil || page.Last != nil,
	}
	for _, item := range items[start:end] {
		c.nodes = append(c.nodes, node(item))
	}
	if start < end {
		c.PageInfo.StartCursor = new(cursorPrefix + strconv.Itoa(start))
		c.PageInfo.EndCursor = new(cursorPrefix + strconv.Itoa(end-1))
	}
	return c, nil
}

// bounds returns the range that the page covers in a list of the given length.
func (p Page) bounds(length int) (start, end int, err *Error) {
	if err := p.checkSize(); err != nil {
		return 0, 0, err
	}
	after, err := position(p.After, -1)
	if err != nil {
		return 0, 0, err
	}
	before, err := position(p.Before, length)
	if err != nil {
		return 0, 0, err
	}
	end = min(before, length)
	start = min(after+1, end)
	if p.First != nil {
		end = min(end, start+*p.First)
	}
	if p.Last != nil {
		start = max(start, end-*p.Last)
	}
	return start, end, nil
}

func (p Page) checkSize() *Error {
	size := p.First
	if size == nil {
		size = p.Last
	}
	switch {
	case p.First != nil && p.Last != nil:
		return Errorf("INVALID_PAGINATION", "Passing both `first` and `last` to paginate the connection is not supported.")
	case size != nil && *size < 0:
		return Errorf("INVALID_PAGINATION", "`first` and `last` cannot be less than zero.")
	case size != nil && *size > maxPageSize:
		return Errorf("EXCESSIVE_PAGINATION", "Requesting %d records exceeds the limit of %d records.", *size, maxPageSize)
	}
	return nil
}

// position returns the index that a cursor names, or fallback if there is no cursor.
func position(cursor *string, fallback int) (int, *Error) {
	if cursor == nil {
		return fallback, nil
	}
	digits, ours := strings.CutPrefix(*cursor, cursorPrefix)
	index, err := strconv.ParseUint(digits, 10, 31)
	if !ours || err != nil {
		return 0, Errorf("INVALID_CURSOR_ARGUMENTS", "`%s` does not appear to be a valid cursor.", *cursor)
	}
	return int(index), nil
}
