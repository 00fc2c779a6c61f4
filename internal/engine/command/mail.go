package command

import (
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// An e-mail may carry an earlier message that is not marked with ">". Mail programs introduce it in the
// writer's language, so it is recognised by the shape of what comes before it: a block of headers, or an
// attribution, which is a line that says who wrote when and ends in a colon.

const (
	addressShape = `[\w.+*-]+@[\w*-]+\.[\w.*-]+` // GitHub may have masked it with stars
	yearShape    = `(?:^|[^0-9#])20[0-9]{2}(?:[^0-9]|$)`
)

var (
	address      = lazyregexp.New(addressShape)
	namedAddress = lazyregexp.New(`(?:<|&lt;|\[mailto:) ?` + addressShape + `|\*{3}@\*{3}`)
	date         = lazyregexp.New(yearShape + `|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{2}`)
	timeOfDay    = lazyregexp.New(`(?:^|[^0-9.])[0-9]{1,2}[:.h][0-5][0-9](?:[^0-9.]|$)`)
	ourSubject   = lazyregexp.New(`\[[\w.-]+/[\w.-]+\]|\((?:PR|Issue) #[0-9]+\)`) // as in GitHub's notifications
	personsName  = lazyregexp.New(`^(?:\p{Lu}\S* ?){1,4}$`)

	// dateThenName matches the end of an attribution that has no time or address: a year, then a name and a verb in either order.
	dateThenName = lazyregexp.New(`[0-9].*20[0-9]{2}\S*(?: \S+)?, \p{Lu}\S* \S|[0-9].*20[0-9]{2},? \p{Ll}{5,} \p{Lu}`)

	// header matches a line such as "From: Kim", and captures the label and the value.
	header = lazyregexp.New(`^ {0,3}\**(\pL[\pL\pM .-]{0,24}?)\** ?(?::\** |：\**) *(.*)$`)

	// titledRule matches a line such as "-----Original Message-----".
	titledRule = lazyregexp.New(`^-{4,} ?\pL[\pL\pM' ]*-{4,} *$`)

	// knownTrailer matches a signature's delimiter, and the starts of a quoted message that need no address or date to be sure.
	knownTrailer = lazyregexp.New(`(?i)^(?:-- |-+ ?(?:original|forwarded) message ?-+ *|_{20,} *)(?:\n|$)|` +
		`^\**(?:from|von|de) ?:.*\n\**(?:sent|date|to|gesendet|envoyé|enviado)\b`)

	// englishAttribution matches "On ... wrote:", on one line or two.
	englishAttribution = lazyregexp.New(`(?i)^on .*[0-9@].*(?:\n.*)?wrote: *$`)
)

// A certainty is how sure it is that the writer's own words have ended.
type certainty int

const (
	unlikely certainty = iota
	possible
	certain
)

// ownWords says how far the writer's own part of a comment goes.
type ownWords struct {
	surelyUntil   int // a command before this offset may run
	possiblyUntil int // a command before this offset deserves a hint
}

// findOwnWords looks for a signature or a quoted message.
// Fenced holds the offsets of the lines in fenced code, which never start one.
func findOwnWords(source string, fenced map[int]bool) ownWords {
	own := ownWords{surelyUntil: len(source), possiblyUntil: len(source)}
	lines := strings.Split(source, "\n")
	offset := 0
	for i, line := range lines {
		ending := unlikely
		if !fenced[offset] && strings.TrimSpace(line) != "" {
			ending = max(trailerAt(lines[i:]), headersAt(lines[i:]), attributionAt(lines[i:]))
		}
		if ending != unlikely {
			own.surelyUntil = min(own.surelyUntil, offset)
		}
		if ending == certain {
			own.possiblyUntil = offset
			break
		}
		offset += len(line) + 1
	}
	return own
}

// trailerAt says whether the lines start with a delimiter of a signature or a quoted message.
func trailerAt(lines []string) certainty {
	switch {
	case knownTrailer.MatchString(strings.Join(lines[:min(2, len(lines))], "\n")):
		return certain
	case lines[0] == "--" || titledRule.MatchString(lines[0]):
		return possible
	}
	return unlikely
}

// headersAt says whether the lines start with the headers of a quoted message.
// People write "Label: value" too, so it takes an address, a time or a subject to be sure.
func headersAt(lines []string) certainty {
	const mostHeaders = 6
	var values []string
	for _, line := range lines[:min(mostHeaders, len(lines))] {
		match := header.FindStringSubmatch(strings.Map(plainSpace, line))
		if match == nil || strings.HasSuffix(strings.ToLower(match[1]), "-by") { // not a commit's Signed-off-by
			break
		}
		values = append(values, strings.TrimSpace(match[2]))
	}
	if len(values) == 0 {
		return unlikely
	}
	all := strings.Join(values, "\n")
	hasMailParts := address.MatchString(all) || ourSubject.MatchString(all) || date.MatchString(all) && timeOfDay.MatchString(all)
	switch {
	case len(values) >= 2 && namedAddress.MatchString(values[0]), len(values) >= 3 && hasMailParts:
		return certain
	case namedAddress.MatchString(all), len(values) >= 2 && hasMailParts, len(values) >= 3 && personsName.MatchString(values[0]):
		return possible
	}
	return unlikely
}

// attributionAt says whether the lines start with an attribution of a message that is not marked with ">".
// A marked one is a block quote, which is ignored anyway, and the writer may go on below it.
func attributionAt(lines []string) certainty {
	length := 1
	if !endsInColon(lines[0]) {
		length = 2 // Mail programs wrap a long attribution.
	}
	isOwnLine := !strings.ContainsAny(strings.TrimLeft(lines[0], " ")[:1], "/>")
	if !isOwnLine || length > len(lines) || !endsInColon(lines[length-1]) {
		return unlikely
	}
	next := firstText(lines[length:])
	if strings.HasPrefix(next, ">") {
		return unlikely
	}
	isEnglish := englishAttribution.MatchString(strings.Join(lines[:length], "\n"))
	text := strings.Map(plainSpace, strings.Join(lines[:length], " "))
	hasDate := date.MatchString(text)
	isSure := namedAddress.MatchString(text) || hasDate && (isEnglish || address.MatchString(text))
	quotesAsCode := strings.HasPrefix(next, "```") || strings.HasPrefix(next, "~~~")
	switch {
	case isSure && !quotesAsCode:
		return certain
	case isEnglish:
		return possible
	case quotesAsCode:
		return unlikely
	case address.MatchString(text), hasDate && timeOfDay.MatchString(text), dateThenName.MatchString(text):
		return possible
	}
	return unlikely
}

func endsInColon(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")
}

// firstText returns the first of the lines that is not blank, without its indentation.
func firstText(lines []string) string {
	for _, line := range lines {
		if text := strings.TrimSpace(line); text != "" {
			return text
		}
	}
	return ""
}
