package command

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// numberedID matches an id of any format that ends in a number, such as F3, web:F-003, T007 or 1.2.
const numberedID = `(?:[\w.-]+:)?(?:[a-z]{1,3}-?)?(?:[0-9]+\.)*[0-9]+`

var (
	// spacedRange matches arguments that may start with a range that has spaces in it, as in "F1, F3 to F5 too much work".
	// Its groups are the ids before the range, its first id, its mark, its last id, and the rest of the line.
	spacedRange = lazyregexp.New(`(?i)^((?:[^ ,]*[0-9] *, *)*)(` + numberedID + `)` +
		`( *(?:\p{Pd}+|\.{2,3}|…) *| +(?:to|through|thru|until) +)(` + numberedID + `)((?:[ ,:;].*|\.(?: .*)?)?)$`)

	lastNumber = lazyregexp.New(`^(.*?)([0-9]+)$`)
)

// questionRange asks about a range with spaces, since in "/skip F3 - F5 covers it" the dash only starts the reason.
// It returns nil if the arguments have no such range.
func questionRange(c contract.Command, args string) *contract.Refusal {
	m := spacedRange.FindStringSubmatch(args)
	takesList := len(c.Params) > 0 && c.Params[0].Kind == contract.List || c.Name == Reject.Name
	takesText := len(c.Params) == 2 && c.Params[1].Kind == contract.Rest || c.Name == Reject.Name
	if m == nil || !takesList && !takesText {
		return nil
	}
	before, first, mark, last, rest := m[1], m[2], m[3], m[4], m[5]
	ids := idsBetween(first, last)
	if !strings.Contains(mark, " ") || isNumber(last) && ids == nil { // as in "F12 - 2 weeks is too long"
		return nil
	}

	start, joined := c.Invocation()+" "+before, first+"-"+last
	var try []string
	switch param := c.Params[0]; {
	case c.Name == Reject.Name, takesList && (param.Pattern.MatchString(joined) || param.IsShorthand(joined)):
		try = append(try, start+joined+rest)
	case ids != nil && takesList:
		try = append(try, start+strings.Join(ids, ",")+rest)
	case ids != nil:
		try = append(try, start+strings.Join(ids, rest+"\n"+start)+rest)
	}
	if takesText {
		try = append(try, start+first+": "+last+rest)
	}
	return wordingMistake(try, "it is unclear whether %.40s ends a range or starts the text after %.40s", last, first)
}

// idsBetween returns the ids from first to last, or nil if the range runs backwards or is too wide to write out.
func idsBetween(first, last string) []string {
	const most = 100
	start, end := lastNumber.FindStringSubmatch(first), lastNumber.FindStringSubmatch(last)
	from, errFrom := strconv.ParseInt(start[2], 10, 32)
	to, errTo := strconv.ParseInt(end[2], 10, 32)
	if errFrom != nil || errTo != nil || to-from >= most {
		return nil
	}
	var ids []string
	for n := from; n <= to; n++ {
		ids = append(ids, fmt.Sprintf("%s%0*d", start[1], len(start[2]), n))
	}
	return ids
}
