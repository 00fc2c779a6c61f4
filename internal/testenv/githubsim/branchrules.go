package githubsim

// Requirements are what a protected branch demands of a pull request. The API reports them, but no merge enforces them.
type Requirements struct {
	Checks               []string
	UpToDate, MergeQueue bool
}

// Require adds requirements to the protection that [Repo.Protect] gives a branch.
func (r *Repo) Require(branch string, requirements Requirements) {
	defer r.server.lock()()
	if r.requirements == nil {
		r.requirements = map[string]Requirements{}
	}
	r.requirements[branch] = requirements
}

type requiredCheckJSON struct {
	Context string `json:"context"`
}

type ruleJSON struct {
	Type       string              `json:"type"`
	Parameters *ruleParametersJSON `json:"parameters,omitempty"`
}

type ruleParametersJSON struct {
	Checks []requiredCheckJSON `json:"required_status_checks"`
	Strict bool                `json:"strict_required_status_checks_policy"`
}

// listBranchRules lists the rules of rulesets, and nothing of classic protection.
func listBranchRules(c *call) *reply {
	branch := c.params["branch"]
	rules := []ruleJSON{}
	if kind := c.repo.protection[branchRef(branch)]; kind != Ruleset && kind != Bypassed {
		return success(rules)
	}
	rules = append(rules, ruleJSON{Type: "pull_request"})
	required := c.repo.requirements[branch]
	if len(required.Checks) > 0 {
		checks := each(required.Checks, func(name string) requiredCheckJSON { return requiredCheckJSON{name} })
		rules = append(rules, ruleJSON{"required_status_checks", &ruleParametersJSON{checks, required.UpToDate}})
	}
	if required.MergeQueue {
		rules = append(rules, ruleJSON{Type: "merge_queue"})
	}
	return success(page(c, rules))
}

// A protectionJSON is the summary of classic protection that any reader gets with a branch.
// It omits whether branches must be up to date, and whether there is a merge queue.
type protectionJSON struct {
	Enabled  bool `json:"enabled"`
	Required struct {
		Level    string             `json:"enforcement_level"`
		Contexts []string           `json:"contexts"`
		Checks   []classicCheckJSON `json:"checks"`
	} `json:"required_status_checks"`
}

type classicCheckJSON struct {
	Context string `json:"context"`
	AppID   null   `json:"app_id"`
}

func (r *Repo) protectionJSON(branch string) protectionJSON {
	out := protectionJSON{Enabled: r.protection[branchRef(branch)] == ClassicProtection}
	out.Required.Level, out.Required.Contexts = "off", []string{}
	if checks := r.requirements[branch].Checks; out.Enabled && len(checks) > 0 {
		out.Required.Level, out.Required.Contexts = "non_admins", checks
	}
	out.Required.Checks = each(out.Required.Contexts, func(name string) classicCheckJSON { return classicCheckJSON{Context: name} })
	return out
}
