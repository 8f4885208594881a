;;;; The text of the skills file. A person or another run may change it at any time, so it is
;;;; compared with what it was, and entries are recognised by their text.

(defvar %*filed* "" "The text of the file when it was last read or written.")

(defconstant %crlf (%make t #\Return #\Newline))

(defun %crlf-p (text)
  "Was TEXT saved on Windows? The first line tells, since in any other a string may hold a CRLF."
  (eql (%search %newline text 0) (+ (or (%search %crlf text 0) -2) 1)))

(defun %adopt-text (text)
  "Make the log that of TEXT, plus the changes that this run has yet to save. Return those of our
entries that TEXT has changed or removed too."
  (when (%crlf-p text)
    (setq text (%replace-all %crlf %newline text)))
  (unless (equal text %*filed*)
    (let* ((ours (reverse (butlast %*log*))) (unseen (append ours %*removed*))
           (parts (%split-file text)))
      (setq %*filed* text %*log* (last %*log*))
      (setf (%entry-gap (car %*log*)) (if (equal text "") %heading (cdr (car parts))))
      (dolist (part (cdr parts))
        (let ((entry (or (find (car part) unseen :key (lambda (it) (%entry-filed it)) :test #'equal)
                         (%create entry %entry-text (car part) %entry-filed (car part)))))
          (setf unseen (remove entry unseen) (%entry-gap entry) (cdr part))
          (if (%memq entry %*removed*)
              (%add-comments (cdr part) (car %*log*))
              (push entry %*log*))))
      (dolist (entry (remove-if-not (lambda (it) (%memq it unseen)) ours))
        (if (%entry-changed-p entry)
            (%append-entry entry)
            (setf (%entry-definitions entry) nil unseen (remove entry unseen))))
      (remove-if-not (lambda (it) (%entry-filed it)) unseen))))

(defun %entry-changed-p (entry)
  (not (equal (%entry-text entry) (%entry-filed entry))))

(defun %log-text (old)
  "Return the text of the log, with the line endings of the OLD text."
  (let ((out (%object t)))
    (dolist (entry (reverse %*log*) (if (%crlf-p old) (%replace-all %newline %crlf out) out))
      (%add (%add out (or (%entry-text entry) "")) (%entry-gap entry)))))

(defun %merged-skills (text)
  "Return the skills file TEXT with this run's changes made, and then the name and the text of each
file that it needs. --eval holds no lock while it runs, so it must not overwrite a newer change."
  (let* ((clashes (%adopt-text text)) (new (%log-text text)))
    (unless (%keeping-p)
      (%refuse-clashes clashes))
    (cons new (mapcan (lambda (file) (and (search (car file) new) (copy-list file))) %*to-store*))))

(defun %refuse-clashes (clashes)
  (let ((theirs (loop for entry in %*log* unless (%entry-kind entry) append (%names-in entry))))
    (dolist (entry (remove-if-not #'%entry-changed-p (butlast %*log*)))
      (dolist (name (%names-in entry))
        (when (or clashes (member name theirs :test #'equal))
          (error "another run has changed ~s meanwhile" name))))))

(defun %names-in (entry)
  "Return what the text of ENTRY defines or sets, as far as that shows without running it."
  (labels ((names (form)
             (case (%first-atom form)
               ((progn agent:when-needed) (mapcan #'names (cdr form)))
               ((let let* symbol-macrolet) (mapcan #'names (cddr form)))
               ((makunbound fmakunbound) (copy-list (cdr (second form))))
               (t (list (second form))))))
    (let ((*read-eval* nil) (*package* (or (%entry-package entry) *package*)))
      (values (ignore-errors (names (read-from-string (%entry-text entry))))))))

(defun %skills-saved ()
  (dolist (entry %*log*)
    (setf (%entry-filed entry) (%entry-text entry)))
  (setq %*filed* (%log-text "") %*removed* nil %*to-store* nil %*unsaved* nil))

(defun %forget-skills ()
  "The definitions last until this run ends, but are not saved again."
  (loop for watch in (%all-watches)
        for (kind name) = (%watch-key watch)
        when (eq kind 'variable)
          do (setf (%symbol-value name) (%watched-value watch)
                   (%note name '%kept) nil (%note name '%late) nil))
  (clrhash %*watches*)
  (mapc #'%remove-entry (butlast %*log*))
  (setq %*log* (%new-log) %*enclosed* nil %*filed* "" %*removed* nil %*unsaved* nil))
