;;;; The skills file is a log of entries, which are loaded in order. A new definition takes the
;;;; place of the old one if that means the same. Otherwise it is appended, and the old one is
;;;; removed, unless a later entry may run it while loading, as a function does with its macros.

(%defrecord entry
  %entry-text
  %entry-gap                            ; the blanks and comments after it
  %entry-filed                          ; its text when the file was last read or written
  %entry-kind                           ; see below; NIL until it has been loaded
  %entry-package                        ; the one that it leaves current
  %entry-code                           ; its form, without any data
  %entry-definitions                    ; each (key . form); for a value, only the operator
  %entry-data-p)                        ; does it hold a value that came from piped data?

;; An entry of the kind :DEFINITION defines things or sets a place, and does nothing else. One of
;; the kind :PACKAGE changes how the text after it is read. Anything else is :OTHER, such as a
;; person's own code or a form that failed to load, and is never rewritten or removed.

(defconstant %heading
    ";;;; The agent's skills. Edit them freely: only a definition that changes is rewritten.
;;;; They are loaded in this order.
")

(defun %new-log ()
  "A log is a list of entries, last first. The oldest has no text, and holds the file's heading."
  (list (%create entry %entry-text "" %entry-gap %heading %entry-kind :other
                       %entry-package %user-package)))

(defvar %*log* (%new-log) "That of the working folder.")
(defvar %*users-log* nil "That of the user's own skills, which only --keep changes.")
(defvar %*loading* nil "The entry that is being loaded, if any.")
(defvar %*unsaved* nil "Has the log changed since it was last saved?")
(defvar %*superseded* nil "The entries that are to be removed as soon as nothing needs them.")
(defvar %*removed* nil "Those that have been, since the log was last saved.")

(defun %entry-keys (entry)
  (mapcar #'car (%entry-definitions entry)))

(defun %owner (key &optional (log %*log*))
  "Return the last entry that defines KEY."
  (find-if (lambda (entry) (assoc key (%entry-definitions entry) :test #'equal)) log))

(defun %owned-keys (entry)
  (remove entry (%entry-keys entry) :key #'%owner :test-not #'eq))

(defun %entries-after (entry)
  (ldiff %*log* (%memq entry %*log*)))

(defun %base-name (name)
  (if (consp name) (second name) name))

;;; Following the symbols in source. Each name has a note of the entries that define it.

(defconstant %expanders
    '(defmacro define-modify-macro defsetf define-setf-expander define-symbol-macro defconstant)
  "What these define is used when code is analysed, and not only when it runs. See %*MACROS*.")

(defun %reached (tree)
  "Return the entries that define the symbols in TREE, and so on for the symbols in their code."
  (let ((found nil) (seen (%new-table 'eq)))
    (labels ((walk (tree)
               (%while (and (consp tree) (not (shiftf (gethash tree seen) t)))
                 (walk (pop tree)))
               (dolist (entry (and (%namep tree) (%note tree '%entries)))
                 (unless (%memq entry found)
                   (push entry found)
                   (walk (%entry-code entry))))))
      (walk tree))
    found))

(defun %run-by (code)
  "Return the entries that loading CODE may run. A definition runs only its macros."
  (%reached (cond ((not (%definitions-p code)) code)
                  ;; Most code uses no macro, which one walk will show.
                  ((and %*macros* (%mentions-p %*macros* (cddr code) nil))
                   (remove-if-not (lambda (name) (%mentions-p (list name) (cddr code) nil))
                                  (remove-duplicates %*macros*))))))

(defun %remark-newer-macros (form known)
  "FORM, which was analysed when %*MACROS* was KNOWN, is to be written at the end of the log."
  (dolist (name (intersection (ldiff %*macros* known) known))
    (when (intersection (%note name '%entries) (%run-by `(defun nil ,form)))
      (%remark "A saved function uses an earlier ~s, but will use the latest in the next run."
               name))))

(defun %needed-p (entry)
  (some (lambda (later) (%memq entry (%run-by (%entry-code later)))) (%entries-after entry)))

;;; Adding and removing

(defun %place (definitions code text &optional names)
  "Put TEXT into the log, and return its entry. It makes DEFINITIONS, and with them any other NAMES,
such as accessors. While an entry is loading, these are only recorded."
  (let ((entry (or %*loading* (%entry-for (mapcar #'car definitions) code))))
    (unless %*loading*
      (setf (%entry-kind entry) :definition (%entry-code entry) code (%entry-definitions entry) nil
            (%entry-data-p entry) nil (%entry-text entry) text %*unsaved* t))
    (dolist (definition definitions)
      (push definition (%entry-definitions entry))
      (push (%base-name (second (car definition))) names)
      (when (%memq (second definition) %expanders)
        (push (car names) %*macros*)))
    (dolist (name names entry)
      (pushnew entry (%note name '%entries)))))

(defun %entry-for (keys code)
  "Return the entry to fill with CODE, which defines KEYS: the old one, or else a new last one."
  (let* ((known-p (some (lambda (key) (%note (%base-name (second key)) '%entries)) keys))
         (olds (remove-if-not (lambda (it) (intersection keys (%entry-keys it) :test #'equal))
                              (and known-p %*log*)))
         (reuse-p (and olds (%replaceable-p (car olds) keys code))))
    (setq %*superseded* (union (if reuse-p (cdr olds) olds) %*superseded*))
    (unless reuse-p
      (%follow-package))
    (if reuse-p (car olds) (%append-entry (%create entry %entry-package *package*)))))

(defun %replaceable-p (old keys code)
  "Would CODE, which defines KEYS, mean in the place of OLD what it means at the end of the log?"
  (let ((later (%entries-after old)))
    (and (eq (%entry-kind old) :definition) (eq (%entry-package old) *package*)
         (subsetp (%owned-keys old) keys :test #'equal) (not (%needed-p old))
         ;; A new macro or special variable would change the meaning of the code after it.
         (or (not (%memq (car code) (cons 'defvar %expanders)))
             (eq (car code) (car (%entry-code old))))
         (notany (lambda (it) (eq (%entry-kind it) :package)) later)
         (not (intersection later (%run-by code)))
         ;; Code may come before the functions that it calls, but not before its variables or types.
         (loop for entry in (intersection later (%reached code))
               always (subsetp (mapcar #'second (%entry-definitions entry)) '(defun defmethod))))))

(defun %append-entry (entry)
  (let ((last (car %*log*)))
    (%while (not (%ends-with-p (%join %newline %newline) (%entry-gap last)))
      (setf (%entry-gap last) (%join (%entry-gap last) %newline))))
  (setf (%entry-gap entry) %newline)
  (car (push entry %*log*)))

(defun %follow-package ()
  "See to it that the log ends in the current package."
  (let ((last (car %*log*)))
    (unless (or (%memq (%entry-package last) (list *package* nil)) (not (package-name *package*)))
      (unless (eq (%first-atom (%entry-code last)) 'in-package)
        (setq last (%append-entry (%create entry %entry-code '(in-package) %entry-kind :other))))
      (setf (%entry-package last) *package* %*unsaved* t
            (%entry-text last) (format nil "(cl:in-package ~s)" (package-name *package*))))))

(defun %place-package-change (text &optional names)
  "Append the TEXT of a form such as (use-package ...), unless that would only repeat it."
  (let ((last (find :package %*log* :key (lambda (entry) (%entry-kind entry)))))
    (unless (and last (not %*loading*) (equal (%entry-text last) text)
                 (eq (%entry-package last) *package*))
      (setf (%entry-kind (%place nil nil text names)) :package))))

(defun %sweep ()
  "Remove the superseded entries that nothing needs. Removing one may free another."
  (let ((entry (find-if #'%removable-p %*superseded*)))
    (when entry
      (%remove-entry entry)
      (%sweep))))

(defun %removable-p (entry)
  "An old type stays, and so does a variable's first entry, since the code after them names them."
  (let ((key (car (%entry-keys entry))))
    (and (eq (%entry-kind entry) :definition) (not (%owned-keys entry)) (not (eq (car key) 'type))
         (or (not (eq (car key) 'variable)) (%owner key (cdr (%memq entry %*log*))))
         (not (%needed-p entry)))))

(defun %remove-entry (entry)
  (%add-comments (%entry-gap entry) (second (%memq entry %*log*)))
  (setf %*log* (remove entry %*log*) %*superseded* (remove entry %*superseded*) %*unsaved* t
        (%entry-code entry) nil (%entry-definitions entry) nil)
  (push entry %*removed*))

(defun %add-comments (gap entry)
  (when (< (%skip-blanks gap 0 (length gap)) (length gap))
    (setf (%entry-gap entry) (%join (%entry-gap entry) gap))))
