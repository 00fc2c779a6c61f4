package command

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// An argParser consumes the arguments of one command.
type argParser struct {
	command contract.Command
	call    contract.Call // what has been read so far
	rest    string        // what is left of the line
}

// parseArgs reads args as the parameters of c, in the order in which c declares them.
// With a refusal, the call holds the arguments that came before the mistake.
func parseArgs(c contract.Command, args string) (contract.Call, *contract.Refusal) {
	p := &argParser{
		command: c,
		call:    contract.Call{Name: c.Name, Format: c.Format, Args: map[string][]string{}},
		rest:    args,
	}
	for _, param := range c.Params {
		var refusal *contract.Refusal
		switch param.Kind {
		case contract.List:
			refusal = p.list(param)
		case contract.Word:
			refusal = p.word(param)
		case contract.Option, contract.Switch:
			refusal = p.options()
		case contract.Rest:
			p.text(param)
		}
		if refusal != nil {
			return p.call, refusal
		}
		if !param.Optional && len(p.call.Args[param.Name]) == 0 {
			return p.call, p.missingArgument(param)
		}
	}
	if strings.Trim(p.rest, " .") != "" && !p.mayIgnoreRest() {
		return p.call, p.refuse("", "%s cannot use %.60q", c.Invocation(), p.rest)
	}
	return p.call, nil
}

// mayIgnoreRest reports whether the words that are left over do no harm, as in "/stateward drift please".
// That is so after a question that takes no arguments, unless they hold an option or another command.
func (p *argParser) mayIgnoreRest() bool {
	asksForMore := optionName.MatchString(p.rest) || strings.Contains(" "+p.rest, " /")
	return len(p.command.Params) == 0 && p.command.Who != contract.Owners && !asksForMore
}

func (p *argParser) add(param contract.Param, value string) {
	p.call.Args[param.Name] = append(p.call.Args[param.Name], value)
}

// word consumes one word, or one quotation.
func (p *argParser) word(param contract.Param) *contract.Refusal {
	value, rest, quoted := cutQuoted(p.rest)
	if !quoted {
		value, rest, _ = strings.Cut(p.rest, " ")
		if opensQuote(value) {
			unquoted := optionPrefix(param) + strings.TrimLeftFunc(p.rest, func(r rune) bool { return closingQuotes[r] != "" })
			return p.refuse(unquoted, "the quotation that starts at %.40q is never closed", value)
		}
		value = strings.TrimRight(value, ":,")
	}
	fits := param.Pattern == nil || param.Pattern.MatchString(value) || isPlaceholder(param, value)
	if value == "" || !fits {
		return p.missingArgument(param)
	}
	p.add(param, value)
	p.rest = strings.TrimLeft(rest, " :,")
	return nil
}

// optionName matches the start of an option. It accepts a dash too, because phones turn two hyphens into one.
var optionName = lazyregexp.New(`^(?:--|—|–)([A-Za-z][A-Za-z-]*)(?:=| +|$)`)

// options consumes every option that comes next, in any order.
func (p *argParser) options() *contract.Refusal {
	for {
		match := optionName.FindStringSubmatch(p.rest)
		if match == nil {
			return nil
		}
		typed, name := match[0], match[1]
		i := slices.IndexFunc(p.command.Params, func(param contract.Param) bool {
			return param.Name == strings.ToLower(name) && (param.Kind == contract.Option || param.Kind == contract.Switch)
		})
		if i < 0 {
			return p.unknownOption(name, p.rest[len(typed):])
		}
		param := p.command.Params[i]
		hasEquals := strings.HasSuffix(typed, "=")
		p.rest = p.rest[len(typed):]
		switch {
		case param.Kind == contract.Switch && hasEquals:
			_, afterValue, _ := strings.Cut(p.rest, " ")
			return p.refuse(afterValue, "--%s takes no value", param.Name)
		case param.Kind == contract.Switch:
			p.add(param, "true")
		case strings.HasPrefix(p.rest, "--") && !hasEquals:
			return p.refuse(blankFor(param)+" "+p.rest, "--%s needs a value before the next option", param.Name)
		default:
			if refusal := p.word(param); refusal != nil {
				return refusal
			}
		}
	}
}

// textSeparator matches the colon, comma or dash that people put before free text.
var textSeparator = lazyregexp.New(`^(?:[:,]|(?:--?|—|–)(?: |$)) *`)

// text consumes the rest of the line. It drops a separator before the text, and quotation marks around all of it.
// Backticks stay, because they mark code.
func (p *argParser) text(param contract.Param) {
	text := textSeparator.ReplaceAllString(p.rest, "")
	isTitle := p.command.Name == Reject.Name && quotedTitle.MatchString(text) // which only its quotes tell from a handle and a reason
	if inner, rest, ok := cutQuoted(text); ok && rest == "" && text[0] != '`' && !isTitle {
		text = strings.TrimSpace(inner)
	}
	p.rest = ""
	if text != "" {
		p.add(param, text)
	}
}

// closingQuotes gives the marks that can end a quotation, by the mark that starts it.
var closingQuotes = map[rune]string{
	'"': `"”“`, '“': `”“"`, '”': `”"`, '„': `“”"`, '«': "»",
	'\'': "'’", '‘': "’'", '`': "`",
}

func opensQuote(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return closingQuotes[r] != ""
}

// cutQuoted splits off the quotation that s starts with. It ends at the first
// closing mark that ends a word, so an apostrophe inside does not end it.
func cutQuoted(s string) (inner, rest string, ok bool) {
	if !opensQuote(s) {
		return "", s, false
	}
	opener, start := utf8.DecodeRuneInString(s)
	for i, r := range s[start:] {
		if !strings.ContainsRune(closingQuotes[opener], r) {
			continue
		}
		rest = s[start+i+utf8.RuneLen(r):]
		if rest == "" || strings.ContainsAny(rest[:1], " :,") {
			return s[start : start+i], rest, true
		}
	}
	return "", s, false
}
