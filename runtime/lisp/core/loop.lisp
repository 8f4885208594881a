;;;; LOOP. The clauses are parsed into bindings and a list of steps, each a form or (%test form).
;;;; The steps are then chained into one form that is false when the loop is over:
;;;;
;;;;   (loop for i from 1 to n sum i)
;;;;   => (let* ((i 1) (#:limit n) (#:sum 0))
;;;;        (when (<= i #:limit)
;;;;          (%while (progn (setq #:sum (+ #:sum i)) (<= (setq i (+ i 1)) #:limit))))
;;;;        #:sum)

(defvar %*clauses* nil "The words and forms yet to be parsed.")
(defvar %*bindings* nil "The loop's variables and their values, last first. So are the next five.")
(defvar %*parallel* nil "The bindings that wait for the end of the clauses joined by AND.")
(defvar %*first-steps* nil "What starts the first round.")
(defvar %*next-steps* nil "What starts each later round.")
(defvar %*body* nil "The steps of the loop's body.")
(defvar %*accumulators* nil "What COLLECT, SUM and the like are making.")
(defvar %*loop-result* nil "The form for the loop's value.")
(defvar %*loop-name* nil "The name of the loop's block.")

(%defrecord accumulator
  %accumulator-name                     ; what follows INTO, or NIL for the loop's own value
  %accumulator-family                   ; only clauses of one family can share it
  %accumulator-value                    ; a variable: a number, or a cons in front of the list
  %accumulator-state)                   ; a variable: the list's last cons, or whether it has begun

(defmacro loop (&rest clauses)
  "Repeat forms for ever, or iterate as the clauses (FOR, COLLECT, WHILE and so on) say."
  (if (and clauses (not (consp (car clauses))))
      (let ((%*clauses* clauses) (%*bindings* nil) (%*parallel* nil)
            (%*first-steps* nil) (%*next-steps* nil) (%*body* nil) (%*accumulators* nil)
            (%*loop-result* nil) (%*loop-name* nil))
        (%parse-loop))
      `(block nil (%while t ,@clauses))))

(defmacro loop-finish ()
  "End the innermost LOOP normally, running its FINALLY clauses."
  '(return-from %loop))

(defun %parse-loop ()
  (let ((initially nil) (finally nil)
        (finishes (%mentions-p '(loop-finish) %*clauses* '%exits)))
    (when (%word :named)
      (setq %*loop-name* (%next-form)))
    (%while %*clauses*
      (cond ((%word :for :as) (if %*body* (push (%parse-late-drivers) %*body*) (%parse-drivers)))
            ((%word :with) (%parse-with))
            ((%word :repeat) (%parse-repeat))
            ((%word :initially) (push (%compound-forms) initially))
            ((%word :finally) (push (%compound-forms) finally))
            ((%word :while) (push `(%test ,(%next-form)) %*body*))
            ((%word :until) (push `(%test (not ,(%next-form))) %*body*))
            (t (push (%parse-action) %*body*))))
    (let ((rounds `(progn ,@(%reverse-onto initially nil)
                          (when ,(%chain %*first-steps*)
                            (%while ,(%chain (append %*next-steps* %*body*)))))))
      `(block ,%*loop-name*
         (let* ,(%reverse-onto %*bindings* nil)
           ,(if finishes `(block %loop ,rounds (when nil (return-from %loop))) rounds)
           ,@(%reverse-onto finally (list %*loop-result*)))))))

(defun %chain (steps)
  "Return a form that runs STEPS, which are last first, and is true unless a test fails."
  (let ((forms '(t)))
    (dolist (step steps)
      (setq forms (cond ((not (eq (car step) '%test)) (cons step forms))
                        ((eq (car forms) t) (cdr step))
                        (t `((when ,(car (cdr step)) ,@forms))))))
    (%progn forms)))

;;; Parsing

(defun %as-word (object)
  "LOOP goes by the names of its words, whatever their package."
  (and (%namep object) (%interned (%join ":" (symbol-name object)))))

(defun %word (&rest keywords)
  "If the next word has the name of one of KEYWORDS, take it and return that keyword."
  (let ((found (%memq (%as-word (car %*clauses*)) keywords)))
    (when found
      (setq %*clauses* (cdr %*clauses*))
      (car found))))

(defun %loop-error (expected)
  (%program-error "LOOP expected ~a, but ~:[its clauses ended~;found ~:*~{~s~^ ~}~]."
                  expected (subseq %*clauses* 0 (min 3 (length %*clauses*)))))

(defun %next-form ()
  (if %*clauses* (pop %*clauses*) (%loop-error "a form")))

(defun %compound-forms ()
  (unless (consp (car %*clauses*))
    (%loop-error "a form in parentheses"))
  (cons 'progn (%collecting (%while (consp (car %*clauses*)) (%collect (%next-form))))))

(defun %parse-type (pattern)
  (and (or (%word :of-type)
           (and %*clauses* (%memq (car %*clauses*) '(fixnum float t nil)))
           (and (consp pattern) (consp (car %*clauses*))))
       (%next-form)))

(defun %zero-of (type)
  (case (%first-atom type)
    ((float short-float single-float double-float long-float) (%float 0))
    ((bit fixnum integer mod number rational real signed-byte unsigned-byte) 0)))

;;; Variables

(defun %loop-bind (variable value)
  (push (list variable value) %*bindings*)
  variable)

(defun %claim (variable)
  (when (%assoc variable nil nil (append %*parallel* %*bindings*))
    (%program-error "LOOP binds the variable ~s twice." variable))
  variable)

(defun %bind-in-parallel (variable value)
  (push (list (%claim variable) value) %*parallel*))

(defun %end-parallel ()
  (setq %*bindings* (append %*parallel* %*bindings*))
  (setq %*parallel* nil))

(defun %pattern-parts (pattern form)
  "Return (variable form) for each variable in PATTERN. What is missing from FORM is NIL."
  (cond ((not pattern) nil)
        ((not (consp pattern)) (list (list pattern form)))
        (t (append (%pattern-parts (car pattern) `(car ,form))
                   (%pattern-parts (cdr pattern) `(cdr ,form))))))

(defun %declare-pattern (pattern type)
  "Bind each variable in PATTERN to the zero of its part of TYPE."
  (cond ((consp pattern)
         (%declare-pattern (car pattern) (%first-atom type))
         (%declare-pattern (cdr pattern) (if (consp type) (cdr type) type)))
        (pattern (%bind-in-parallel pattern (%zero-of type)))))

(defun %assign (pattern form)
  (if (%namep pattern)
      `(setq ,pattern ,form)
      `(let ((%whole ,form))
         ,@(%map (lambda (part) (cons 'setq part)) (%pattern-parts pattern '%whole)))))

(defun %parse-with ()
  (let* ((pattern (%next-form)) (type (%parse-type pattern)))
    (if (%word :=)
        (dolist (part (%pattern-parts pattern (%loop-bind (%temp) (%next-form))))
          (%apply '%bind-in-parallel part))
        (%declare-pattern pattern type))
    (if (%word :and) (%parse-with) (%end-parallel))))

;;; Drivers. Each parser returns (first next), two lists of steps. Those of clauses joined by AND
;;; are added after all have been parsed, so a step that a parser adds itself sees the old values.

(defun %add-steps (first next)
  (setq %*first-steps* (%reverse-onto first %*first-steps*)
        %*next-steps* (%reverse-onto next %*next-steps*)))

(defun %parse-repeat ()
  (let* ((count (%loop-bind (%temp) (%next-form)))
         (steps `((%test (> (setq ,count (- ,count 1)) -1)))))
    (%add-steps steps steps)))

(defun %parse-late-drivers ()
  "Return a step for a FOR that comes after the body has begun."
  (let ((%*first-steps* nil) (%*next-steps* nil) (again (%loop-bind (%temp) nil)))
    (%parse-drivers)
    `(%test (if ,again ,(%chain %*next-steps*) (progn (setq ,again t) ,(%chain %*first-steps*))))))

(defun %parse-drivers ()
  (let ((drivers (list (%parse-driver))))
    (%while (%word :and)
      (%word :for :as)
      (setq drivers (append drivers (list (%parse-driver)))))
    (%end-parallel)
    (dolist (driver drivers)
      (%apply '%add-steps driver))))

(defun %parse-driver ()
  (let* ((pattern (%next-form))
         (type (%parse-type pattern))
         (word (%word :in :on :across := :being)))
    (when word
      (%declare-pattern pattern type))
    (case word
      (:in (%drive-list pattern (%next-form) nil))
      (:on (%drive-list pattern (%next-form) t))
      (:across (%drive-vector pattern))
      (:= (%drive-form pattern))
      (:being (%drive-being pattern))
      (t (%drive-range (or pattern (%temp)) type)))))

(defun %drive-range (variable type)
  (let ((from nil) (by nil) (limit nil) (up nil) (down nil) (strict nil) (word nil))
    (%while (setq word (%word :from :upfrom :downfrom :to :upto :downto :below :above :by))
      (let ((value (%next-form)))
        (unless (%fixnump value)
          (setq value (%loop-bind (%temp) value)))
        (case word
          ((:upfrom :upto :below) (setq up t))
          ((:downfrom :downto :above) (setq down t)))
        (case word
          ((:from :upfrom :downfrom) (setq from (%once from value "start")))
          (:by (setq by (%once by (%loop-bind (%temp) `(%stride ,value)) "step")))
          (t (setq limit (%once limit value "limit") strict (%memq word '(:below :above)))))))
    (cond ((not (or from by limit)) (%loop-error "IN, ON, ACROSS, =, FROM, BELOW or BEING"))
          ((and up down) (%program-error "LOOP cannot count ~s both up and down." variable))
          ((and down (not from)) (%program-error "LOOP needs FROM to count ~s down." variable)))
    (%bind-in-parallel variable (or from (%zero-of type) 0))
    (let ((step `(setq ,variable (,(if down '- '+) ,variable ,(or by 1))))
          (test (if down (if strict '> '>=) (if strict '< '<=))))
      (if limit
          `(((%test (,test ,variable ,limit))) ((%test (,test ,step ,limit))))
          `(() (,step))))))

(defun %once (old new what)
  (if old (%program-error "A range in LOOP can have only one ~a." what) new))

(defun %stride (step)
  (if (> step 0) step (%type-error step '(real (0)) 'loop)))

(defun %drive-list (pattern form on)
  "ON steps a plain variable from its own value, so the body can skip ahead by changing it."
  (let* ((list (%loop-bind (%temp) form))
         (rest (if (and on (%namep pattern)) pattern list))
         (next (if (%word :by) `(funcall ,(%loop-bind (%temp) (%next-form)) ,rest) `(cdr ,rest))))
    (%map (lambda (value)
            `((%test ,(if on `(consp (setq ,rest ,value)) `(setq ,rest ,value)))
              ,@(unless (eq rest pattern)
                  (list (%assign pattern (if on rest `(car ,rest)))))))
          (list list next))))

(defun %drive-vector (pattern)
  (let* ((vector (%loop-bind (%temp) (%next-form)))
         (size (%loop-bind (%temp) `(%vector-length ,vector)))
         (index (%loop-bind (%temp) -1))
         (steps `((%test (< (setq ,index (+ ,index 1)) ,size))
                  ,(%assign pattern `(aref ,vector ,index)))))
    (list steps steps)))

(defun %drive-form (pattern)
  (let* ((first (%next-form))
         (next (if (%word :then) (%next-form) first))
         (waiting (and (eq (%as-word (car %*clauses*)) :and) (%loop-bind (%temp) nil)))
         (steps (and waiting (list (%assign pattern waiting)))))
    (%add-steps (list (%assign (or waiting pattern) first))
                (list (%assign (or waiting pattern) next)))
    (list steps steps)))

(defun %drive-being (pattern)
  (%word :each :the)
  (cond ((%word :hash-key :hash-keys) (%drive-table pattern '%entry-key :hash-value '%entry-value))
        ((%word :hash-value :hash-values)
         (%drive-table pattern '%entry-value :hash-key '%entry-key))
        ((%word :symbol :symbols) (%drive-package pattern nil))
        ((%word :present-symbol :present-symbols) (%drive-package pattern '(:internal :external)))
        ((%word :external-symbol :external-symbols) (%drive-package pattern '(:external)))
        (t (%loop-error "HASH-KEYS or HASH-VALUES"))))

(defun %drive-package (pattern statuses)
  (%drive-list pattern `(%package-symbols ,(if (%word :in :of) (%next-form) '*package*) ,@statuses)
               nil))

(defun %drive-table (pattern reader other-word other-reader)
  (let* ((table (%loop-bind (%temp) (if (%word :in :of) (%next-form) (%loop-error "OF"))))
         (index (%loop-bind (%temp) nil))
         (other (and (%word :using) (%parse-using other-word)))
         (steps `((%test (setq ,index (%next-entry ,table ,index)))
                  ,(%assign pattern `(,reader ,table ,index))
                  ,@(and other (list (%assign other `(,other-reader ,table ,index)))))))
    (%declare-pattern other nil)
    (list steps steps)))

(defun %parse-using (word)
  (unless (and (consp (car %*clauses*)) (eq (%as-word (car (car %*clauses*))) word))
    (%loop-error (%join "(" (symbol-name word) " variable)")))
  (car (cdr (%next-form))))

;;; The body

(defun %parse-action ()
  (let ((word nil))
    (cond ((%word :do :doing) (%compound-forms))
          ((%word :return) `(return-from ,%*loop-name* ,(%next-form)))
          ((%word :when :if) (%parse-conditional nil))
          ((%word :unless) (%parse-conditional t))
          ((%word :collect :collecting) (%parse-gathering '%collect))
          ((%word :append :appending) (%parse-gathering 'copy-list))
          ((%word :nconc :nconcing) (%parse-gathering 'progn))
          ((%word :sum :summing) (%parse-total nil))
          ((%word :count :counting) (%parse-total t))
          ((%word :maximize :maximizing) (%parse-extreme '>))
          ((%word :minimize :minimizing) (%parse-extreme '<))
          ((setq word (%word :always :never :thereis)) (%parse-quantifier word))
          (t (%loop-error "a keyword such as FOR, DO, COLLECT or WHEN")))))

(defun %parse-quantifier (word)
  (%accumulator nil 'truth nil)
  (unless (eq word :thereis)
    (setq %*loop-result* t))
  (case word
    (:always `(unless ,(%next-form) (return-from ,%*loop-name* nil)))
    (:never `(when ,(%next-form) (return-from ,%*loop-name* nil)))
    (t `(let ((%found ,(%next-form))) (when %found (return-from ,%*loop-name* %found))))))

(defun %parse-actions ()
  (let ((action (%parse-action)))
    (if (%word :and) `(progn ,action ,(%parse-actions)) action)))

(defun %parse-conditional (negated)
  (let ((test (%next-form)) (it nil))
    (when (eq (%as-word (car (cdr %*clauses*))) :it)
      (setq it (%temp))
      (setq %*clauses* (list* (car %*clauses*) it (cdr (cdr %*clauses*)))))
    (let* ((then (%parse-actions))
           (else (and (%word :else) (%parse-actions)))
           (branches (if negated (list else then) (list then else))))
      (%word :end)
      (if it `(let ((,it ,test)) (if ,it ,@branches)) `(if ,test ,@branches)))))

;;; Accumulation

(defun %parse-into (family)
  (let ((name (and (%word :into) (%next-form))))
    (%accumulator name family (%parse-type nil))))

(defun %accumulator (name family type)
  (let ((known (%find name nil (lambda (it) (%accumulator-name it)) %*accumulators*)))
    (cond ((not known) (car (push (%new-accumulator name family type) %*accumulators*)))
          ((eq (%accumulator-family known) family) known)
          (t (%program-error "LOOP makes ~:[its value~;~:*~s~] in two different ways." name)))))

(defun %new-accumulator (name family type)
  (let ((value (%temp)) (state (%temp)))
    (when name
      (%claim name))
    (case family
      (list (%loop-bind state (%loop-bind value '(cons nil nil)))
            (if name (%loop-bind name nil) (setq %*loop-result* `(cdr ,value))))
      ((+ max) (setq value (%loop-bind (or name value) (or (%zero-of type) 0)))
               (%loop-bind state nil)
               (unless name
                 (setq %*loop-result* value))))
    (%make 'accumulator name family value state)))

(defun %parse-gathering (how)
  (let* ((form (%next-form))
         (into (%parse-into 'list))
         (tail (%accumulator-state into))
         (step (if (eq how '%collect)
                   `(setq ,tail (%set-cdr ,tail (cons ,form nil)))
                   `(progn (%set-cdr ,tail (,how ,form)) (setq ,tail (last ,tail))))))
    (if (%accumulator-name into)
        `(progn ,step (setq ,(%accumulator-name into) (cdr ,(%accumulator-value into))))
        step)))

(defun %parse-total (count-p)
  (let* ((form (%next-form)) (total (%accumulator-value (%parse-into '+))))
    (if count-p `(when ,form (setq ,total (+ ,total 1))) `(setq ,total (+ ,total ,form)))))

(defun %parse-extreme (better)
  (let* ((form (%next-form))
         (into (%parse-into 'max))
         (best (%accumulator-value into))
         (started (%accumulator-state into)))
    `(%let (%new) (,form)
       (when (if ,started (,better %new ,best) (setq ,started (%check %new realp real)))
         (setq ,best %new)))))
