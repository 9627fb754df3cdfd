package v1alpha1

// BackupWindow is a daily span of time in UTC.
//
// +kubebuilder:validation:MaxLength=11
// +kubebuilder:validation:XValidation:rule="self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9]-([01]?[0-9]|2[0-3]):[0-5][0-9]$') && [self.replace('-', ':').split(':')].all(p, ((int(p[2]) - int(p[0])) * 60 + int(p[3]) - int(p[1]) + 1440) % 1440 >= 30)",message="write hh:mm-hh:mm in UTC, at least 30 minutes long, such as 02:00-03:00"
type BackupWindow string

// MaintenanceWindow is a weekly span of time in UTC.
//
// +kubebuilder:validation:MaxLength=19
// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)(mon|tue|wed|thu|fri|sat|sun):([01]?[0-9]|2[0-3]):[0-5][0-9]-(mon|tue|wed|thu|fri|sat|sun):([01]?[0-9]|2[0-3]):[0-5][0-9]$') && [self.lowerAscii().replace('-', ':').split(':')].all(p, (('montuewedthufrisatsun'.indexOf(p[3]) - 'montuewedthufrisatsun'.indexOf(p[0])) / 3 * 1440 + (int(p[4]) - int(p[1])) * 60 + int(p[5]) - int(p[2]) + 10080) % 10080 >= 30)",message="write ddd:hh:mm-ddd:hh:mm in UTC, at least 30 minutes long, such as sun:05:00-sun:06:00"
type MaintenanceWindow string
