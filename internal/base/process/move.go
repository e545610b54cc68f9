package process

import "slices"

// Move hands a job over to another table, whose owner must then end it.
func (t *Table) Move(job *Job, to *Table) {
	to.adopt(job)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(job)
}

func (t *Table) adopt(job *Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	finished := slices.DeleteFunc(slices.Clone(t.jobs), (*Job).Alive)
	for _, old := range finished[:max(0, len(finished)-maxFinished)] {
		t.forget(old)
	}
	t.jobs = append(t.jobs, job)
}
