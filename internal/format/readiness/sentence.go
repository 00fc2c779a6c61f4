package readiness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Any three words fit "/pref KEY VALUE reason", so a sentence is told from a preference by words that are no key or no value.
var (
	sentenceOpeners = strings.Fields(`all allow always an any avoid be choose do don't dont every it just keep let lets
		make must never no not only our pin please prefer put run should stick stop the this try us use using we when write you`)
	linkingWords = strings.Fields(`= -> → an are as be for in is must of over should the to will with`)
	prepositions = strings.Fields(`as before for instead not over rather to when with`)
)

// questionSentence questions a /pref that reads as a sentence, such as "/pref Use ruff for linting".
func questionSentence(call contract.Call) *contract.Refusal {
	key, value, reason := call.Arg("key"), call.Arg("value"), call.Arg("reason")
	afterValue, _, _ := strings.Cut(reason, " ")
	isPlainWord := !strings.ContainsAny(key, "._-:")
	isCapitalised := key != strings.ToLower(key) && key != strings.ToUpper(key)

	var suggestion string
	switch {
	case value == "":
		return nil
	case slices.Contains([]string{"=", "is", "to"}, value) && !isPlainWord:
		suggestion = fmt.Sprintf("/pref %s %s", key, reason)
	case !isPlainWord:
		return nil
	case slices.Contains(sentenceOpeners, strings.ToLower(key)), key == "I",
		slices.Contains(linkingWords, value),
		isCapitalised && slices.Contains(prepositions, afterValue):
		suggestion = fmt.Sprintf("/pref KEY VALUE %s %s %s", key, value, reason)
	default:
		return nil
	}
	cause := fmt.Sprintf("this would set the preference %.40q to %.40q. The form is /pref KEY VALUE reason, "+
		"where the key names a topic, such as lint.tool. Which key and value do you mean?", strings.ToLower(key), value)
	return &contract.Refusal{Cause: cause, Try: []string{strings.TrimSpace(suggestion)}, InWording: true}
}
