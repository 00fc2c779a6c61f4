package state

import "slices"

// SetPreference records a standing answer of the owner, replacing any other
// under the same key. The value "none" means that the owner was asked and
// has no preference.
func (s *State) SetPreference(stamp Stamp, key, value, reason string) error {
	if err := checkPreferenceChange(stamp, key, reason); err != nil {
		return err
	}
	next := Preference{Key: key, Value: value, Reason: reason, By: Owner, Date: stamp.Date, Phase: stamp.Phase}
	switch old := s.Preference(key); {
	case blank(value):
		return refuse("preference %s needs a value; use \"none\" for no preference", key)
	case old == nil:
		s.record(stamp, "preference %s set to %s: %s", key, brief(value), brief(reason))
		s.Preferences = append(s.Preferences, next)
	case old.Value == value:
		return refuse("preference %s is already %q; give another value, or unset it", key, brief(value))
	default:
		s.record(stamp, "preference %s changed from %s to %s: %s", key, brief(old.Value), brief(value), brief(reason))
		*old = next
	}
	return nil
}

// UnsetPreference removes a preference.
func (s *State) UnsetPreference(stamp Stamp, key, reason string) error {
	if err := checkPreferenceChange(stamp, key, reason); err != nil {
		return err
	}
	if s.Preference(key) == nil {
		return refuse("there is no preference %s to unset; the view lists those that are set", key)
	}
	s.record(stamp, "preference %s unset: %s", key, brief(reason))
	s.Preferences = slices.DeleteFunc(s.Preferences, func(p Preference) bool { return p.Key == key })
	return nil
}

func checkPreferenceChange(stamp Stamp, key, reason string) error {
	switch {
	case stamp.By != Owner:
		return lacking(NeedOwner, "only the owner can change preference %s; stop and ask the owner", key)
	case blank(reason):
		return lacking(NeedReason, "a change of preference %s needs a reason", key)
	}
	return nil
}
