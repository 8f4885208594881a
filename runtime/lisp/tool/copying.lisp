;;;; --keep: copying definitions from the working folder's skills to the user's own, with all that
;;;; the symbols in their source and in their values lead to.

(defun %copy-skills (words)
  "Return the new text of the user's skills, and a line about each name that was copied."
  (%load-linked)
  (let* ((%*symbols* (mapcar #'%skill-named words))
         (entries (%entries-to-copy))
         (watches (mapcar #'%watches-of entries))
         (report (loop for key in (mapcan #'%owned-keys entries)
                       collect (format nil "~:[Added~;Replaced~] ~(~s~)."
                                       (%owner key %*users-log*) (second key))))
         (%*log* (or %*users-log* (%new-log))) (%*users-log* nil) (%*superseded* nil)
         (%*part-labels* (make-hash-table :test 'eq))) ; the folder's labels stay its own
    (mapc #'%copy-entry entries watches)
    (%sweep)
    (cons (%log-text %*users-filed*) (remove-duplicates report :test #'equal))))

(defun %skill-named (word)
  (let ((name (%base-name (let ((*read-eval* nil)) (ignore-errors (read-from-string word))))))
    (unless (and (%namep name) (intersection (%note name '%entries) %*log*)
                 (or (boundp name) (fboundp name) (%symbol-type name) (%symbol-expansion name)
                     (fboundp `(setf ,name)) (find-class name nil)))
      (error "there is no saved definition called ~a in this folder" word))
    name))

(defun %entries-to-copy ()
  "Follow %*SYMBOLS*, to which each value that is found adds those that it holds."
  (let ((found nil))
    (loop for new = (set-difference (intersection (%reached %*symbols*) %*log*) found)
          while new
          do (setq found (append new found))
             (mapc #'%examine new))
    (remove-if-not (lambda (entry) (or (%memq entry found) (%names-package-p entry)))
                   (reverse %*log*))))

(defun %examine (entry)
  "Refuse ENTRY if it cannot be copied. Else add the symbols in its code and values to %*SYMBOLS*."
  (let ((name (second (car (%entry-keys entry)))))
    (mapc #'%check-pending (%watches-of entry))
    (cond ((%entry-data-p entry)
           (error "~s holds piped data, which stays here. Let the function read *input*" name))
          ((and (%namep name) (%note name '%left-out) (%owned-keys entry))
           (error "~s is not saved. ~a" name (%note name '%left-out))))
    (dolist (value (cons (%entry-code entry) (mapcar #'%watched-value (%watches-of entry))))
      (%problem-with (%value-form value nil)))))

(defun %watches-of (entry)
  "Return the watches of the places whose latest values are in ENTRY."
  (loop for key in (%owned-keys entry)
        append (remove nil (cons (gethash key %*watches*) (%watches-around key)))))

(defun %names-package-p (entry)
  "Does ENTRY make or change a package, and name one of %*SYMBOLS* or its package?"
  (and (eq (%entry-kind entry) :package)
       (loop for symbol in %*symbols*
             for home = (symbol-package symbol)
             for names = (and home (not (eq home %user-package)) (%package-names home))
             thereis (and (not (%memq home (list %standard-package %keyword-package)))
                          (intersection (cons (string symbol) names)
                                        (ppcre:split "[\\s():#'\"]+" (%entry-text entry))
                                        :test #'string-equal)))))

(defun %copy-entry (entry watches)
  "Copy ENTRY as it was written, unless its values are in files, or share parts with others."
  (let ((*package* (%entry-package entry)))
    (cond ((eq (%entry-kind entry) :package) (%place-package-change (%entry-text entry)))
          ((or (and watches (eq (%entry-kind entry) :other))
               (some (lambda (it) (or (%watch-stored it) (%survey-shared (%watch-survey it))))
                     watches))
           (mapc #'%write (mapc #'%outdate watches)))
          (t (%place (%entry-definitions entry) (%entry-code entry) (%entry-text entry))))))
