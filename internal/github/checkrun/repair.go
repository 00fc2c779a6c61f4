package checkrun

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/proof"
)

// A repairProver is the prover of a pull request while the configuration is not valid.
// Nobody is an owner then, but an admin may confirm the repair, and nothing else.
type repairProver struct{ proof.Proposal }

// allowRepair returns a prover that also accepts an admin's confirmation of the configuration's repair.
func allowRepair(prover check.Prover) check.Prover {
	if proposal, ok := prover.(proof.Proposal); ok && len(proposal.Repo.ConfigFaults) > 0 {
		return repairProver{proposal}
	}
	return prover
}

// Prove implements [check.Prover].
func (p repairProver) Prove(ctx context.Context, change contract.Change, decisions []check.Decision) ([]check.Decision, error) {
	decisions, err := p.Proposal.Prove(ctx, change, decisions)
	repair := slices.IndexFunc(decisions, check.Decision.RepairsConfig)
	if err != nil || repair < 0 {
		return decisions, err
	}
	byAdmins := p.Proposal
	byAdmins.Repo = p.Repo.OwnedByAdmins()
	decisions[repair].Doubt = ""
	judged, err := byAdmins.Prove(ctx, change, []check.Decision{decisions[repair]})
	if i := slices.IndexFunc(judged, check.Decision.RepairsConfig); i >= 0 {
		decisions[repair] = judged[i]
	}
	return decisions, err
}
