package openclaw

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config/people"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

const maxSettingsBytes = 16 << 20

// links names the accounts that must be linked again. OpenClaw's keys are another library's, and two programs cannot share them.
func (im *importer) links(context.Context) {
	for _, account := range channel.UnlinkedAccounts(im.Config) {
		im.record(Item{Kind: Other, Name: fmt.Sprintf("%s (%s)", account.Service, account.ID)},
			skip("it must be linked again, with `"+account.Command()+"`; "+account.Relink))
	}
}

// pairings lets in those whom OpenClaw let in. It makes nobody an owner, which only the config can do.
func (im *importer) pairings(ctx context.Context) {
	var fresh []people.Paired
	var memos []store.Change
	for _, p := range im.findPaired(ctx) {
		item := pairingItem(p)
		before, err := im.Store.Memos().Recall(ctx, memoName(Pairing, item.Name), new(bool))
		switch {
		case !channel.ServicesOf(im.Config).Has(p.Channel):
			im.record(item, skip("chela has no such channel"))
		case p.ID == "":
			im.record(item, fmt.Errorf("an entry or a file in %s cannot be read", filepath.Join(im.Dir, "credentials")))
		case err != nil || im.Config.People.Pairings.Has(p.Channel, p.Account, p.ID):
			item.Outcome = Unchanged
			im.record(item, err)
		case before:
			im.record(item, skip("it was removed in chela after an earlier import"))
		default:
			fresh = append(fresh, p)
			memos = append(memos, store.Remember(memoName(Pairing, item.Name), true))
		}
	}
	var err error
	if len(fresh) > 0 && !im.DryRun {
		err = route.Admit(im.Config, fresh, im.Now)
		if err == nil {
			err = im.apply(ctx, memos...)
		}
	}
	for _, p := range fresh {
		item := pairingItem(p)
		if len(im.Config.People.Owners(p.Channel)) == 0 {
			item.Notes = []string{
				"as a guest, and the channel has no owner; if that is you, add CHANNEL:ID to commands.ownerAllowFrom, and import again",
			}
		}
		im.record(item, err)
	}
}

func pairingItem(p people.Paired) Item {
	name := p.Channel + ":" + p.ID
	if p.Account != "default" {
		name += " on account " + p.Account
	}
	return Item{Kind: Pairing, Name: name, Outcome: Imported}
}

func (im *importer) findPaired(ctx context.Context) []people.Paired {
	found := im.Config.People.Pairings.ListOpenClaw(im.Dir)
	var p people.Paired
	const table = "channel_pairing_allow_entries"
	const query = `SELECT channel_key, account_id, entry FROM ` + table
	im.check(Pairing, table, im.state.each(ctx, table, query, []any{&p.Channel, &p.Account, &p.ID}, func() error {
		found = append(found, p)
		return nil
	}))
	slices.SortFunc(found, func(a, b people.Paired) int {
		return cmp.Or(strings.Compare(a.Channel, b.Channel), strings.Compare(a.Account, b.Account), strings.Compare(a.ID, b.ID))
	})
	return slices.Compact(found)
}

// approvals copies the rules for commands, unless they are in the file that chela reads in place.
func (im *importer) approvals(ctx context.Context) {
	const table = "exec_approvals_config"
	var text string
	im.check(Approvals, table, im.state.each(ctx, table, `SELECT raw_json FROM `+table, []any{&text}, func() error { return nil }))
	item := Item{Kind: Approvals, Name: "exec approvals", Outcome: Unchanged}
	inPlace := text == "" && im.Dir == im.Config.Home
	if text == "" {
		path := filepath.Join(im.Dir, approval.FileName)
		file, err := textfile.ReadFile(path, maxSettingsBytes)
		im.check(Approvals, path, err)
		text = file.Content
	}
	if strings.TrimSpace(text) == "" {
		return
	}
	rules, err := approval.ParseImported(text)
	if err == nil && !inPlace {
		item.Outcome, err = im.saveApprovals(ctx, rules)
	}
	im.record(item, err)
	for _, entry := range rules.Unusable {
		im.record(Item{Kind: Approvals, Name: entry.Name}, skip(entry.Cause))
	}
}

func (im *importer) saveApprovals(ctx context.Context, rules approval.Imported) (Outcome, error) {
	memo, version, last := memoName(Approvals, ""), fmt.Sprintf("%x", sha256.Sum256(rules.JSON)), ""
	before, err := im.Store.Memos().Recall(ctx, memo, &last)
	if err != nil || last == version {
		return Unchanged, err
	}
	if !im.DryRun {
		if err := approval.SaveImported(im.Config.StateDir, rules); err != nil {
			return Failed, err
		}
	}
	err = im.apply(ctx, store.Remember(memo, version))
	if before {
		return Updated, err
	}
	return Imported, err
}

// credentials names the auth profiles in a table's JSON document. They stay there, as
// nobody expects an import to make a second copy of their secrets.
func (im *importer) credentials(ctx context.Context, d *database, table, document string) {
	var id string
	im.check(Other, table, d.each(ctx, table, `SELECT key FROM json_each(`+document+`, '$.profiles') ORDER BY key`, []any{&id}, func() error {
		im.record(Item{Kind: Other, Name: "auth profile " + id},
			skip("keys are not copied; put it in .env under its provider's variable (chela docs providers)"))
		return nil
	}))
}
