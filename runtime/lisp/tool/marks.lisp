;;;; Marking the values that came from piped data: those that were set by a call which read *INPUT*,
;;;; AGENT:*FILES* or a marked variable. --eval refuses to answer from such old data in place of
;;;; new, and --keep does not copy it. A marked variable is parked between calls, so that we see who
;;;; reads it.

(defvar %*old-data* nil "The names of the marked values that the call in progress has used.")

(defmacro agent:from-data (form)
  "Stand in the skills file around the FORM of a value that came from piped data."
  (when %*loading*
    (setf (%entry-data-p %*loading*) t))
  form)

(defun %marked-p (form)
  (eq (%first-atom form) 'agent:from-data))

(defun %unmarked (form)
  (if (%marked-p form) (second form) form))

(defun %with-mark (form watch)
  (if (and (%watch-data-p watch) (not (%environment-form-p form))) `(agent:from-data ,form) form))

(defun %update-mark (watch)
  "The value of WATCH has changed. One that its form spells out is no data, whatever the call read."
  (let ((form (%first-form watch)) (value (%watched-value watch)))
    (setf (%watch-data-p watch)
          (if (or (%read-new-data-p) %*old-data*)
              (not (and (%inert-p form) (not (%environment-form-p form)) (not (%reached form))
                        (equal value (eval form))))
              (and (%watch-data-p watch) (eq value (%watch-parked watch)))))))

(defun %note-unparked-data (form)
  "Only a variable can be parked. To see whether FORM uses other marked values, follow its symbols."
  (flet ((unparked-p (entry)
           (and (%entry-data-p entry)
                (or (not (eq (car (car (%entry-keys entry))) 'variable))
                    (constantp (second (car (%entry-keys entry))))))))
    (dolist (entry (and (some #'unparked-p %*log*) (remove-if-not #'unparked-p (%reached form))))
      (pushnew (second (car (%entry-keys entry))) %*old-data*))))

(defun %stale-data-problem ()
  (and %*old-data* (not (%read-new-data-p)) (%given-data-p)
       (format nil "~{~s~^ and ~} came from earlier data, and the new data was never read. Let the ~
                    function read *input*, or add </dev/null if the old data is meant."
               (reverse %*old-data*))))

(defun %park-marked-values ()
  (dolist (watch (%all-watches))
    (let ((name (second (%watch-key watch))))
      (when (and (eq (car (%watch-key watch)) 'variable) (not (%missing-p (%symbol-value name))))
        (setf (%watch-pending watch) nil (%watch-parked watch) (%missing) (%note name '%late) nil)
        (when (and (%watch-data-p watch) (not (constantp name)))
          (rotatef (%watch-parked watch) (%symbol-value name))
          (%set-note name '%late '%read-late)))))
  (setq %*old-data* nil))
