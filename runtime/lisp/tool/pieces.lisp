;;;; The skills file as a list of pieces, each a form with the comments after it. Loading runs them
;;;; in order, so a new definition goes at the end. It takes the place of the one that it replaces
;;;; only where that means the same, and the old one stays for as long as a later piece needs it.

(%defrecord piece
  %piece-text                           ; NIL until it is known
  %piece-gap                            ; the blanks and comments after it
  %piece-form
  %piece-keys                           ; what it is the latest definition of, each (kind name...)
  %piece-needs                          ; see %NEEDS
  %piece-package                        ; the one that it leaves current; NIL until it has run
  %piece-barrier-p)                     ; may nothing move from after it to before it?

(defconstant %released-heading
    ";;;; The agent's skills. Edit them freely: only a definition that changes is rewritten.
")
(defconstant %heading (%join %released-heading ";;;; They are loaded in this order." %newline))

(defvar %*pieces* (list (%make 'piece "" %heading nil nil nil %user-package nil)) "Last first.")
(defvar %*loading* nil "The piece that is being loaded, if any.")
(defvar %*unsaved* nil "Have the pieces changed since they were last saved?")

;; The name in a key has a note of its claims. Those of methods, which may be many, are apart.
(%defrecord claim
  %claim-key
  %claim-piece
  %claim-form)                          ; the definition itself, which may lie deep in the piece

(defvar %*claims* (make-hash-table :test 'equal) "The claim for each key.")

(defun %claim-for (key)
  (or (gethash key %*claims*)
      (let ((claim (%make 'claim key nil nil)) (name (%base-name (second key))))
        (push claim (%note name (if (eq (car key) 'method) '%method-claims '%claims)))
        (setf (gethash key %*claims*) claim))))

(defun %base-name (name)
  (if (consp name) (second name) name))

(defun %owner (key)
  (%claim-piece (%claim-for key)))

(defun %transfer (keys piece)
  "Make PIECE, or NIL, the owner of KEYS. Return the pieces that owned them."
  (%collecting
    (dolist (key keys)
      (let ((old (shiftf (%claim-piece (%claim-for key)) piece)))
        (when old
          (setf (%piece-keys old) (remove key (%piece-keys old) :test #'equal))
          (%collect old))
        (when piece
          (push key (%piece-keys piece)))))))

(defun %needs (form)
  "Return (piece . strict-p) for each piece that must come before FORM. The need is strict if
loading FORM expands or runs it, so that a newer version would not do."
  (let ((needs nil) (entered nil) (plists nil))
    (labels ((walk (tree running-p inside-p)
               (cond ((%namep tree)
                      (dolist (claim (%append (and running-p (%note tree '%method-claims))
                                              (%note tree '%claims)))
                        (use claim running-p)))
                     ((or (atom tree) (and (eq (car tree) 'quote) (not inside-p))))
                     (t (let ((running-p (%runs-p (car tree) running-p inside-p)))
                          (%while (consp tree)
                            (walk (pop tree) running-p inside-p))))))
             (use (claim running-p)
               (let ((piece (%claim-piece claim)) (definer (car (%claim-form claim))))
                 (cond ((or (not piece) (eq piece %*loading*) (%memq claim entered)))
                       ((or running-p (%memq definer %expanders)
                            (and (eq definer 'defstruct) (eq (%first-atom form) definer)))
                        (push (cons piece t) needs)
                        (push claim entered)
                        (walk (cddr (%claim-form claim)) t t))
                       ((eq (car (%claim-key claim)) 'symbol-plist) (push (cons piece t) plists))
                       ((or (%memq (car (%claim-key claim)) '(type variable))
                            (and (%namep (second (%claim-key claim))) ; it hides an older macro
                                 (%note (second (%claim-key claim)) '%macro))
                            (and (eq definer 'defgeneric) (not (eq (%first-atom form) 'defun))))
                        (unless (assoc piece needs)
                          (push (list piece) needs)))))))
      (walk form t nil))
    (if (some #'cdr needs) (append plists needs) needs))) ; any macro may look at those

(defconstant %assigners '(defvar defparameter defconstant setq setf))
(defconstant %expanders
    '(defmacro define-modify-macro defsetf define-setf-expander define-symbol-macro defconstant))

(defun %runs-p (operator running-p inside-p)
  "Do the arguments of OPERATOR run while loading? INSIDE-P is true in a definition that does."
  (cond ((%memq operator '(quote %quasi)) nil)
        ((%memq operator '(%unquote %splice)) inside-p)
        (inside-p running-p)
        ((or (%definer-p operator) (%memq operator '(lambda flet labels agent:when-needed))) nil)
        (t running-p)))

(defun %definitions-p (form)
  "Does FORM define things, and do nothing else?"
  (case (and (consp form) (car form))
    (progn (every #'%definitions-p (cdr form)))
    ((let let* flet labels macrolet symbol-macrolet eval-when)
     (and (cddr form) (every #'%definitions-p (%skip-declarations (cddr form)))))
    ((setq setf) (not (cdddr form)))
    ((defvar defparameter defconstant declaim makunbound agent:left-out agent:when-needed) t)
    (t (and (consp form) (%definer-p (car form))))))

(defun %spent-p (piece)
  (and (not (%piece-keys piece)) (%definitions-p (%piece-form piece))))

(defun %needed-p (piece strictly-p)
  (dolist (later %*pieces*)
    (let ((need (assoc piece (%piece-needs later))))
      (when (and need (or (cdr need) (not strictly-p)))
        (return t)))))

(defun %replaceable-p (old form needs)
  "Would FORM, with its NEEDS, mean in the place of OLD what it means at the end of the file?"
  (and (%spent-p old) (eq (%piece-package old) *package*) (not (%needed-p old t))
       (or (not (%memq (car form) %expanders)) (eq (car form) (car (%piece-form old))))
       (dolist (later %*pieces*)
         (cond ((eq later old) (return t))
               ((or (%piece-barrier-p later) (assoc later needs)) (return nil))))))

(defun %place (keys form text &optional (code form))
  "Put FORM, which defines KEYS and holds CODE, into the file as TEXT."
  (dolist (key keys)
    (%give-alias (second key)))
  (let* ((olds (%transfer keys %*loading*))
         (needs (and (not %*loading*) (%needs code)))
         (old (and olds (find-if (lambda (piece) (%memq piece olds)) %*pieces*)))
         (freed (append olds (and old (mapcar #'car (%piece-needs old))))))
    (unless %*loading*
      (let ((piece (if (and old (%replaceable-p old form needs)) old (%new-piece))))
        (setf (%piece-form piece) (%without-data form) (%piece-needs piece) needs)
        (%set-text piece text)
        (%transfer keys piece)
        (mapc #'%discard freed)))))

(defun %without-data (form)
  "Loaded data becomes the live value, which may be large or circular, so pieces do not hold it."
  (if (and (%memq (%first-atom form) %assigners) (cddr form) (%definitions-p form))
      (list (first form) (second form) nil)
      form))

(defun %set-text (piece text)
  (unless (equal text (%piece-text piece))
    (setf (%piece-text piece) text %*unsaved* t)))

(defun %new-piece ()
  (%follow-package)
  (%append-piece (%make 'piece nil nil nil nil nil *package* nil)))

(defun %append-piece (piece)
  (let ((last (car %*pieces*)))
    (%while (not (%ends-with-p (%join %newline %newline) (%piece-gap last)))
      (setf (%piece-gap last) (%join (%piece-gap last) %newline))))
  (setf (%piece-gap piece) %newline)
  (car (push piece %*pieces*)))

(defun %follow-package ()
  "See to it that the file ends in the current package."
  (let ((last (car %*pieces*)) (form `(in-package ,(package-name *package*))))
    (unless (or (%memq (%piece-package last) (list *package* nil)) (not (second form)))
      (unless (eq (%first-atom (%piece-form last)) 'in-package)
        (setq last (%append-piece (%make 'piece nil nil form nil nil nil nil))))
      (setf (%piece-package last) *package*)
      (%set-text last (format nil "(cl:in-package ~s)" (second form))))))

(defun %add-statement (form text)
  "Add a FORM that changes the meaning of what follows it, unless it would only be repeated."
  (let ((last (find-if (lambda (piece) (%piece-barrier-p piece)) %*pieces*)))
    (cond (%*loading* (setf (%piece-barrier-p %*loading*) t))
          ((and last (equal (%piece-text last) text) (eq (%piece-package last) *package*)
                (or (eq (car form) 'defpackage) (eq last (car %*pieces*)))))
          (t (let ((piece (%new-piece)))
               (setf (%piece-form piece) form (%piece-barrier-p piece) t)
               (%set-text piece text))))))

(defun %discard (piece)
  "Take PIECE out if nothing needs it, or its value if only its declaration is needed."
  (let ((before (second (%memq piece %*pieces*))) (form (%piece-form piece)))
    (cond ((not (and before (%spent-p piece))))
          ((not (%needed-p piece (eq (car form) 'setq)))
           (setq %*pieces* (remove piece %*pieces*) %*unsaved* t)
           (%add-comments (%piece-gap piece) before)
           (mapc #'%discard (mapcar #'car (%piece-needs piece))))
          ((and (eq (car form) 'defparameter) (not (%needed-p piece t)))
           (%set-text piece (%source-text `(defvar ,(second form)) (%piece-package piece)))))))

(defun %add-comments (gap piece)
  (when (< (%skip-blanks gap 0 (length gap)) (length gap))
    (setf (%piece-gap piece) (%join (%piece-gap piece) gap))))

(defun %copy-to-comment (piece heading)
  "If PIECE holds a value, put HEADING and its text in a comment after it, and return true."
  (let ((form (%piece-form piece)) (text (%piece-text piece)))
    (when (and text (cddr form) (not (eq (car form) 'agent:left-out)))
      (let ((comment (format nil "~{;; ~a~%~}" (cons heading (%split text '(#\Newline))))))
        (or (search comment (%piece-gap piece))
            (%add-comments (%join comment %newline) piece))
        t))))
