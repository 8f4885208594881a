;;;; What Rust asks of the skills.

(defun %load-skills (text)
  (%open-skills text)
  (prog1 (loop for name = (%next-skill "")
               until (equal name "")
               append (let* ((problem "")
                             (limit (%within 2000 (lambda () (setq problem (%load-skill ""))))))
                        (and (or limit (and (stringp problem) (plusp (length problem))))
                             (list (format nil "~a: ~a" name (or limit problem))))))
    (%settle-skills "")))

(defun %replay-skills (sources)
  (dolist (source sources)
    (%within 2000 (lambda () (%replay source)))))

(defun %after-call ()
  (values nil (and %*keeping* (plusp (length (%find-changes (if (eq %*keeping* :all) "" "x")))))))

(defun %merged-skills (text)
  (prog1 (%merge-changes text) (%changes-saved "")))

(defun %skills-not-saved () nil)

(defun %forget-skills () (%forget-records ""))

(defun %skill-lines ()
  (let ((*print-case* :downcase))
    (mapcar (lambda (record)
              (multiple-value-call #'cons
                (%cut-at (string #\Tab) (%skill-line (%ref record 0) (%ref record 1)))))
            (reverse %*kept*))))
