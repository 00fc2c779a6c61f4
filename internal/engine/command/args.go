package command

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/contract"
)

// An argParser consumes the arguments of one command.
type argParser struct {
	command contract.Command
	call    contract.Call
	rest    string
}

func parseArgs(c contract.Command, args string) (contract.Call, *contract.Refusal) {
	p := &argParser{command: c, call: contract.Call{Name: c.Name, Format: c.Format, Args: map[string][]string{}}, rest: args}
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
	if strings.Trim(p.rest, " .") != "" && len(c.Params) > 0 {
		return p.call, p.refuse("%s cannot use %.60q", c.Invocation(), p.rest)
	}
	return p.call, nil
}

func (p *argParser) add(param contract.Param, value string) {
	p.call.Args[param.Name] = append(p.call.Args[param.Name], value)
}

// refuse adds the usage to a cause, and offers the command's example.
func (p *argParser) refuse(format string, args ...any) *contract.Refusal {
	return wordingMistake([]string{p.command.Sample()}, format+"; the form is %s", append(args, p.command.Usage())...)
}

func (p *argParser) missingArgument(param contract.Param) *contract.Refusal {
	if param.Kind == contract.Rest {
		return wordingMistake([]string{p.command.Spell(p.call) + " " + strings.ToUpper(param.Name)}, "%s needs its %s, on the same line", p.command.Invocation(), param.Name)
	}
	if word, _, _ := strings.Cut(p.rest, " "); word != "" {
		return p.refuse("%s needs %s, which %.40q is not", p.command.Invocation(), param.Placeholder(), word)
	}
	return p.refuse("%s needs %s", p.command.Invocation(), param.Placeholder())
}

func (p *argParser) word(param contract.Param) *contract.Refusal {
	value, rest, ok := cutQuoted(p.rest)
	if !ok {
		if value, rest, _ = strings.Cut(p.rest, " "); opensQuote(value) {
			return p.refuse("the quotation that starts at %.40q is never closed", value)
		}
		value = strings.TrimRight(value, ":,")
	}
	if value == "" || param.Pattern != nil && !param.Pattern.MatchString(value) {
		return p.missingArgument(param)
	}
	p.add(param, value)
	p.rest = strings.TrimLeft(rest, " :,")
	return nil
}

// A phone turns two hyphens into a dash.
var optionName = regexp.MustCompile(`^(?:--|—|–)([A-Za-z][A-Za-z-]*)(?:=| +|$)`)

// options consumes every option that comes next, in any order.
func (p *argParser) options() *contract.Refusal {
	for {
		m := optionName.FindStringSubmatch(p.rest)
		if m == nil {
			return nil
		}
		i := slices.IndexFunc(p.command.Params, func(q contract.Param) bool {
			return q.Name == strings.ToLower(m[1]) && (q.Kind == contract.Option || q.Kind == contract.Switch)
		})
		if i < 0 {
			return p.refuse("%s has no option --%.40s", p.command.Invocation(), m[1])
		}
		p.rest = p.rest[len(m[0]):]
		switch param := p.command.Params[i]; {
		case param.Kind == contract.Switch && strings.HasSuffix(m[0], "="):
			return p.refuse("--%s takes no value", param.Name)
		case param.Kind == contract.Switch:
			p.add(param, "true")
		case strings.HasPrefix(p.rest, "--") && !strings.HasSuffix(m[0], "="):
			return p.refuse("--%s needs a value before the next option", param.Name)
		default:
			if refusal := p.word(param); refusal != nil {
				return refusal
			}
		}
	}
}

var textSeparator = regexp.MustCompile(`^(?:[:,]|(?:--?|—|–)(?: |$)) *`)

// text consumes the rest, without the punctuation that led to it or quotes around all of it.
func (p *argParser) text(param contract.Param) {
	text := textSeparator.ReplaceAllString(p.rest, "")
	if inner, rest, ok := cutQuoted(text); ok && rest == "" && text[0] != '`' {
		text = strings.TrimSpace(inner)
	}
	if p.rest = ""; text != "" {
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
		if rest = s[start+i+utf8.RuneLen(r):]; rest == "" || strings.ContainsAny(rest[:1], " :,") {
			return s[start : start+i], rest, true
		}
	}
	return "", s, false
}
