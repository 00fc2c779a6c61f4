package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/contract"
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
	if strings.Trim(p.rest, " .") != "" && len(c.Params) > 0 {
		return p.call, p.refuse("%s cannot use %.60q", c.Invocation(), p.rest)
	}
	return p.call, nil
}

func (p *argParser) add(param contract.Param, value string) {
	p.call.Args[param.Name] = append(p.call.Args[param.Name], value)
}

// refuse returns a refusal that gives the cause and the command's usage, and suggests the command's example.
func (p *argParser) refuse(format string, args ...any) *contract.Refusal {
	cause := fmt.Sprintf(format, args...)
	return wordingMistake([]string{p.command.Sample()}, "%s; the form is %s", cause, p.command.Usage())
}

// missingArgument returns the refusal for a required parameter that has no usable value.
func (p *argParser) missingArgument(param contract.Param) *contract.Refusal {
	if param.Kind == contract.Rest {
		suggestion := p.command.Spell(p.call) + " " + strings.ToUpper(param.Name)
		return wordingMistake([]string{suggestion}, "%s needs its %s, on the same line", p.command.Invocation(), param.Name)
	}
	if word, _, _ := strings.Cut(p.rest, " "); word != "" {
		return p.refuse("%s needs %s, which %.40q is not", p.command.Invocation(), param.Placeholder(), word)
	}
	return p.refuse("%s needs %s", p.command.Invocation(), param.Placeholder())
}

// word consumes one word, or one quotation.
func (p *argParser) word(param contract.Param) *contract.Refusal {
	value, rest, quoted := cutQuoted(p.rest)
	if !quoted {
		value, rest, _ = strings.Cut(p.rest, " ")
		if opensQuote(value) {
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

// optionName matches the start of an option. It accepts a dash too, because phones turn two hyphens into one.
var optionName = regexp.MustCompile(`^(?:--|—|–)([A-Za-z][A-Za-z-]*)(?:=| +|$)`)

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
			return p.refuse("%s has no option --%.40s", p.command.Invocation(), name)
		}
		param := p.command.Params[i]
		hasEquals := strings.HasSuffix(typed, "=")
		p.rest = p.rest[len(typed):]
		switch {
		case param.Kind == contract.Switch && hasEquals:
			return p.refuse("--%s takes no value", param.Name)
		case param.Kind == contract.Switch:
			p.add(param, "true")
		case strings.HasPrefix(p.rest, "--") && !hasEquals:
			return p.refuse("--%s needs a value before the next option", param.Name)
		default:
			if refusal := p.word(param); refusal != nil {
				return refusal
			}
		}
	}
}

// textSeparator matches the colon, comma or dash that people put before free text.
var textSeparator = regexp.MustCompile(`^(?:[:,]|(?:--?|—|–)(?: |$)) *`)

// text consumes the rest of the line. It drops a separator before the text, and quotation marks around all of it.
// Backticks stay, because they mark code.
func (p *argParser) text(param contract.Param) {
	text := textSeparator.ReplaceAllString(p.rest, "")
	if inner, rest, ok := cutQuoted(text); ok && rest == "" && text[0] != '`' {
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
